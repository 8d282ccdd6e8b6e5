cleave_test(
  store_test
  SOURCES daybook_test.cc postgres_test.cc records_test.cc schedule_test.cc space_test.cc
          sqlite_test.cc
  LIBRARIES cleave_store PostgreSQL::PostgreSQL SQLite::SQLite3 spdlog::spdlog)
target_compile_definitions(
  store_test PRIVATE CLEAVE_RUN_POSTGRES="${PROJECT_SOURCE_DIR}/tests/support/run-postgres")
