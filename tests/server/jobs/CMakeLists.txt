cleave_test(
  jobs_test
  SOURCES batch_test.cc life_test.cc together_test.cc
  LIBRARIES cleave_jobs cleave_store spdlog::spdlog)
