configure_file(cleave/plugin_version.h.in include/cleave/plugin_version.h @ONLY)

add_library(cleave_plugin INTERFACE)
add_library(cleave::plugin ALIAS cleave_plugin)
set_target_properties(cleave_plugin PROPERTIES EXPORT_NAME plugin)
target_include_directories(
  cleave_plugin INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>
                          $<BUILD_INTERFACE:${CMAKE_CURRENT_BINARY_DIR}/include>)
target_link_libraries(cleave_plugin INTERFACE cleave_core)
