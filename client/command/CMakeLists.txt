cleave_program(
  cleave
  SOURCES bench.cc
          command_line.cc
          completion.cc
          console.cc
          interrupt.cc
          item_list.cc
          job_commands.cc
          json.cc
          main.cc
          parser.cc
          progress_bar.cc
          run_commands.cc
          server_commands.cc
          table.cc
          top.cc
          views.cc
  LIBRARIES cleave_client cleave_proto cleave_util)
if(CLEAVE_STATIC_COMMAND)
  cleave_link_grpc_statically(cleave)
endif()
target_link_libraries(cleave PRIVATE absl::flat_hash_map absl::strings CLI11::CLI11)
set_target_properties(cleave PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_compile_definitions(cleave PRIVATE CLEAVE_VERSION="${PROJECT_VERSION}")
# Optimising CLI11 any further costs many seconds, for code that runs once.
set_source_files_properties(parser.cc PROPERTIES COMPILE_OPTIONS -Og)
