# The values that jobs share with the stores, apart so that a store links without the engine.
cleave_library(
  cleave_job_values
  SOURCES bytes.cc items.cc refusal.cc
  PUBLIC cleave_plugin cleave_util
  PRIVATE PkgConfig::xxhash)
