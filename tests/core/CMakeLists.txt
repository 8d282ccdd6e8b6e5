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
