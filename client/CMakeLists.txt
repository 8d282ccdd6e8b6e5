add_library(
  cleave_client STATIC
  library/client.cc
  library/connection.cc
  library/each_stream.cc
  library/endpoint.cc
  library/follower.cc
  library/future_stream.cc
  library/input.cc
  library/job_encoder.cc
  library/job_stream.cc
  library/messages.cc
  library/nodes.cc
  library/outcome_view.cc
  library/refusal.cc
  library/upload.cc)
add_library(cleave::client ALIAS cleave_client)
# Nearly all of each file's compile time goes to gRPC's headers.
set_target_properties(cleave_client PROPERTIES EXPORT_NAME client UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_include_directories(cleave_client PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>
                                                $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(cleave_client PUBLIC cleave_core PRIVATE cleave_proto cleave_util absl::strings
                                                               yaml-cpp::yaml-cpp)
cleave_compile_options(cleave_client)

add_subdirectory(command)
