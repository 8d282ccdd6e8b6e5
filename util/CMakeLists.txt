cleave_library(
  cleave_util
  SOURCES file.cc text.cc units.cc
  PUBLIC fmt::fmt
  PRIVATE absl::strings)
