# It needs a daemon, so tests/e2e/test_library.py runs it.
cleave_program(example_client SOURCES client.cc LIBRARIES cleave::client)
target_compile_options(example_client PRIVATE -O0)
