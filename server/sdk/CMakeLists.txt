# A plugin has its own copy of the scheduler's code, which may change without a new version number.
file(GLOB shared_sources cleave/*.h ${PROJECT_SOURCE_DIR}/core/cleave/base/*
     ${PROJECT_SOURCE_DIR}/core/cleave/forkjoin/*)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${shared_sources})
set(digest "")
foreach(source IN LISTS shared_sources)
  file(SHA256 ${source} source_digest)
  string(SHA256 digest "${digest}${source_digest}")
endforeach()
string(SUBSTRING ${digest} 0 8 digest)
configure_file(cleave/plugin_version.h.in include/cleave/plugin_version.h @ONLY)

add_library(cleave_plugin INTERFACE)
add_library(cleave::plugin ALIAS cleave_plugin)
set_target_properties(cleave_plugin PROPERTIES EXPORT_NAME plugin)
target_include_directories(
  cleave_plugin INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>
                          $<BUILD_INTERFACE:${CMAKE_CURRENT_BINARY_DIR}/include>)
target_link_libraries(cleave_plugin INTERFACE cleave_core)
