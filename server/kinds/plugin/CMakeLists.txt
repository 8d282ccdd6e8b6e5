cleave_library(
  cleave_plugin_loader
  SOURCES loader.cc
  PUBLIC cleave_plugin
  PRIVATE cleave_util ${CMAKE_DL_LIBS})
