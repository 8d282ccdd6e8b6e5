set(protos errors job jobs pools server)
set(services jobs pools server)
set(out ${CMAKE_CURRENT_BINARY_DIR}/cleave/v1)

list(TRANSFORM protos REPLACE ".+" "${CMAKE_CURRENT_SOURCE_DIR}/cleave/v1/\\0.proto" OUTPUT_VARIABLE inputs)
list(TRANSFORM protos REPLACE ".+" "${out}/\\0.pb.cc" OUTPUT_VARIABLE message_sources)
list(TRANSFORM services REPLACE ".+" "${out}/\\0.grpc.pb.cc" OUTPUT_VARIABLE service_sources)
set(sources ${message_sources} ${service_sources})
list(TRANSFORM sources REPLACE "\\.cc$" ".h" OUTPUT_VARIABLE headers)

add_custom_command(
  OUTPUT ${sources} ${headers}
  COMMAND protobuf::protoc -I ${CMAKE_CURRENT_SOURCE_DIR} --cpp_out=. --grpc_out=.
          --plugin=protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin> ${inputs}
  DEPENDS ${inputs}
  COMMENT "Generating the API")
add_custom_target(cleave_proto_sources DEPENDS ${sources})

add_library(cleave_proto STATIC ${sources})
add_dependencies(cleave_proto cleave_proto_sources)
target_compile_features(cleave_proto PUBLIC cxx_std_20)
target_include_directories(cleave_proto SYSTEM PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_BINARY_DIR}>)
target_link_libraries(cleave_proto PUBLIC gRPC::grpc++ protobuf::libprotobuf)
# Generated message files reuse the names of their static tables.
set_source_files_properties(${message_sources} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
