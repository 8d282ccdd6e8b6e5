cleave_library(
  cleave_config
  SOURCES config.cc kind_reader.cc names.cc pool_config.cc pool_reader.cc rpc_config.cc setting.cc
  PUBLIC cleave_core cleave_util
  PRIVATE absl::strings yaml-cpp::yaml-cpp)
