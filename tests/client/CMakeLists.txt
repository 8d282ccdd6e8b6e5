# It needs a daemon, so tests/e2e/test_library.py runs it.
cleave_program(client_test SOURCES client_test.cc LIBRARIES cleave::client GTest::gtest_main)
target_compile_options(client_test PRIVATE -O0)

cleave_test(refusal_test SOURCES refusal_test.cc LIBRARIES cleave::client cleave_proto)

# Half of gRPC from each source would still link.
if(CLEAVE_STATIC_COMMAND)
  add_test(NAME command_links COMMAND ldd $<TARGET_FILE:cleave>)
  set_tests_properties(command_links PROPERTIES FAIL_REGULAR_EXPRESSION "lib(grpc|gpr|protobuf|absl)")
endif()
