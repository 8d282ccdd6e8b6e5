cleave_library(
  cleave_store
  SOURCES blob_folder.cc
          data_folder.cc
          encoding.cc
          postgres_store.cc
          postgres/blobs.cc
          postgres/commit.cc
          postgres/connection.cc
          postgres/lease.cc
          postgres/reading.cc
          postgres/schema.cc
          postgres/upkeep.cc
          postgres/values.cc
          postgres/writer.cc
          reserve.cc
          sqlite_store.cc
          sqlite/bulk.cc
          sqlite/connection.cc
          sqlite/database.cc
          sqlite/daybook.cc
          sqlite/daybook_file.cc
          sqlite/job_rows.cc
          sqlite/recent_jobs.cc
          sqlite/schedule.cc
          sqlite/schema.cc
          sqlite/search.cc
          sqlite/sheet.cc
          sqlite/upkeep.cc
          sqlite/writer.cc
  PUBLIC cleave_job_values
  PRIVATE absl::strings PostgreSQL::PostgreSQL SQLite::SQLite3 PkgConfig::xxhash spdlog::spdlog)
