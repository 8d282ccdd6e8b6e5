cleave_library(
  cleave_pools
  SOURCES pool.cc task_group.cc
  PUBLIC cleave_core cleave_config)
