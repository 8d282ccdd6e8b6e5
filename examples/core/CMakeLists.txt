# Each example checks its own answer, and runs as a test.
foreach(example batch divide_and_conquer futures thread_pool)
  cleave_program(example_${example} SOURCES ${example}.cc LIBRARIES cleave::core)
  target_compile_options(example_${example} PRIVATE -O0)
  add_test(NAME example_${example} COMMAND example_${example})
endforeach()
