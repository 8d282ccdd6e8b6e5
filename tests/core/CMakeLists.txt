cleave_test(
  core_test
  SOURCES accounting_test.cc
          algorithm_test.cc
          base_test.cc
          executor_suite_test.cc
          fork_join_test.cc
          future_test.cc
          random_tree_test.cc
          thread_pool_test.cc
  LIBRARIES cleave_core)

# These do not depend on how the library was compiled, so one kind of build is enough.
if(CMAKE_BUILD_TYPE STREQUAL Release)
  function(cleave_model name)
    add_test(NAME model_${name} COMMAND ./check ${name}.pml ${ARGN}
             WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/models)
  endfunction()

  cleave_model(crew NO_RECHECK NO_CHAIN)
  cleave_model(deque FENCED NO_MEMBARRIER NO_RECHECK NO_BOTTOM_CHECK)
  cleave_model(parker NO_EXCHANGE NO_RECHECK)
  cleave_model(parking NO_MEMBARRIER NO_ASKING NO_RECHECK NO_CHAIN NO_STARVED NO_SEAT_RECHECK)

  set(check ${CMAKE_CURRENT_SOURCE_DIR}/packaging/check)
  add_test(NAME package_fetched COMMAND ${check} fetched)
  if(CLEAVE_BUILD_GRPC)
    add_test(NAME package_installed COMMAND ${check} installed ${PROJECT_BINARY_DIR})
  endif()
endif()
