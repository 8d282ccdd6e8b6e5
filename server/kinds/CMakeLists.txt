add_subdirectory(builtin)
add_subdirectory(plugin)
add_subdirectory(process)

cleave_library(
  cleave_kinds
  SOURCES factory.cc
  PUBLIC cleave_plugin
  PRIVATE cleave_builtin_kinds cleave_plugin_loader cleave_process_kinds cleave_util)
