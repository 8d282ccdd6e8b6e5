# It needs a daemon, so tests/e2e/test_library.py runs it.
cleave_program(client_test SOURCES client_test.cc LIBRARIES cleave::client GTest::gtest_main)
target_compile_options(client_test PRIVATE -O0)

cleave_test(refusal_test SOURCES refusal_test.cc LIBRARIES cleave::client cleave_proto)
