# Loaded before any sanitizer's runtime, so built without one.
add_library(faulty_disk MODULE faulty_disk.cc)
cleave_compile_options(faulty_disk)
target_compile_options(faulty_disk PRIVATE -fno-sanitize=all)
target_link_options(faulty_disk PRIVATE -fno-sanitize=all)
set_target_properties(faulty_disk PROPERTIES LIBRARY_OUTPUT_DIRECTORY
                                             ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})

cleave_pytest(stress)
