cleave_test(
  config_test
  SOURCES config_test.cc
  LIBRARIES cleave_config)
