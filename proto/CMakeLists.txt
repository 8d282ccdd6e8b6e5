add_custom_target(cleave_proto_sources)

# cleave_proto_library(NAME [MESSAGES path...] [SERVICES path...])
# The paths are without ".proto". SERVICES get stubs as well as their messages.
function(cleave_proto_library name)
  cmake_parse_arguments(arg "" "" "MESSAGES;SERVICES" ${ARGN})
  set(protos ${arg_MESSAGES} ${arg_SERVICES})
  set(out ${CMAKE_CURRENT_BINARY_DIR})
  list(TRANSFORM protos REPLACE ".+" "${CMAKE_CURRENT_SOURCE_DIR}/\\0.proto" OUTPUT_VARIABLE inputs)
  list(TRANSFORM protos REPLACE ".+" "${out}/\\0.pb.cc" OUTPUT_VARIABLE messages)
  list(TRANSFORM arg_SERVICES REPLACE ".+" "${out}/\\0.grpc.pb.cc" OUTPUT_VARIABLE stubs)
  set(sources ${messages} ${stubs})
  list(TRANSFORM sources REPLACE "\\.cc$" ".h" OUTPUT_VARIABLE headers)

  add_custom_command(
    OUTPUT ${sources} ${headers}
    COMMAND protobuf::protoc -I ${CMAKE_CURRENT_SOURCE_DIR} --cpp_out=. --grpc_out=.
            --plugin=protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin> ${inputs}
    DEPENDS ${inputs}
    COMMENT "Generating ${name}")
  add_custom_target(${name}_generated DEPENDS ${sources})
  add_dependencies(cleave_proto_sources ${name}_generated)

  add_library(${name} STATIC ${sources})
  add_dependencies(${name} ${name}_generated)
  target_compile_features(${name} PUBLIC cxx_std_20)
  target_include_directories(${name} SYSTEM PUBLIC $<BUILD_INTERFACE:${out}>)
  target_link_libraries(${name} PUBLIC gRPC::grpc++ protobuf::libprotobuf)
  # Generated message files reuse the names of their static tables.
  set_source_files_properties(${messages} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()

cleave_proto_library(
  cleave_proto
  MESSAGES cleave/v1/errors cleave/v1/job
  SERVICES cleave/v1/jobs cleave/v1/pools cleave/v1/server)

# For the daemon alone: a program that uses the client library may have its own copies.
cleave_proto_library(cleave_standard_proto MESSAGES grpc/health/v1/health grpc/reflection/v1/reflection)
