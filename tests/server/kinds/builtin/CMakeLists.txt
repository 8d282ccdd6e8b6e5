cleave_test(
  builtin_kinds_test
  SOURCES count_test.cc every_kind_test.cc number_list_test.cc sort_test.cc wordcount_test.cc
  LIBRARIES cleave_builtin_kinds)
