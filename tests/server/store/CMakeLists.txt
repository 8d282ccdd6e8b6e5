cleave_test(
  store_test
  SOURCES records_test.cc schedule_test.cc space_test.cc sqlite_test.cc
  LIBRARIES cleave_store SQLite::SQLite3)
