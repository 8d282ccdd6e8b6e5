add_library(cleave_plugin INTERFACE)
add_library(cleave::plugin ALIAS cleave_plugin)
target_include_directories(cleave_plugin INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>)
target_link_libraries(cleave_plugin INTERFACE cleave_core)
