# Each file in rows/ registers its own rows.
file(GLOB sources CONFIGURE_DEPENDS harness/*.cc rows/*.cc)
cleave_program(cleave-bench SOURCES ${sources} LIBRARIES cleave_builtin_kinds cleave_client cleave_core cleave_util fmt::fmt PostgreSQL::PostgreSQL)
cleave_program(grpc-echo SOURCES peers/grpc_echo.cc LIBRARIES cleave_proto cleave_util)
cleave_program(wide-client SOURCES wide_client.cc LIBRARIES cleave_client cleave_core)
add_dependencies(cleave-bench cleave cleaved grpc-echo)
target_compile_definitions(
  cleave-bench
  PRIVATE CLEAVE_SOURCE_DIR="${PROJECT_SOURCE_DIR}" CLEAVE_BENCH_DIR="${CMAKE_CURRENT_BINARY_DIR}")
# The compiler inlines less in a large file, which would distort the recursive loads.
set_source_files_properties(rows/choosing.cc rows/fork_join.cc rows/scheduling.cc
                            PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
