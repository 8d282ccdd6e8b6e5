# Loaded before any sanitizer's runtime, so built without one.
foreach(layer faulty_disk shifted_clock)
  add_library(${layer} MODULE ${layer}.cc)
  cleave_compile_options(${layer})
  target_compile_options(${layer} PRIVATE -fno-sanitize=all)
  target_link_options(${layer} PRIVATE -fno-sanitize=all)
  set_target_properties(${layer} PROPERTIES LIBRARY_OUTPUT_DIRECTORY
                                            ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
endforeach()

cleave_pytest(stress)
