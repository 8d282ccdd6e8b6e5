# For tests/e2e/test_plugins.py.
add_library(probes MODULE probes.cc)
target_link_libraries(probes PRIVATE cleave::plugin)
target_compile_options(probes PRIVATE -O0)
cleave_compile_options(probes)
