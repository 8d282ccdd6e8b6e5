cleave_library(
  cleave_util
  SOURCES data_dir.cc file.cc grpc_tuning.cc shielded_words.cc text.cc units.cc utf8.cc
  PUBLIC fmt::fmt
  PRIVATE absl::strings absl::synchronization)
