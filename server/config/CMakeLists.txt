cleave_library(
  cleave_config
  SOURCES pool_config.cc
  PUBLIC cleave_core cleave_util)
