# cleave_link_grpc_statically(PROGRAM)
# Call it after linking the libraries that use gRPC, and before linking any of Abseil.
# Loading gRPC, Protobuf and Abseil as 45 shared libraries takes half of a short command's time.
function(cleave_link_grpc_statically program)
  get_target_property(shared gRPC::grpc LOCATION)
  cmake_path(GET shared PARENT_PATH folder)
  set(archives grpc++ grpc gpr upb address_sorting protobuf)
  list(TRANSFORM archives REPLACE ".+" "${folder}/lib\\0.a")
  file(GLOB abseil ${folder}/libabsl_*.a)
  string(JOIN "," group ${archives} ${abseil})
  target_link_libraries(${program} PRIVATE "$<LINK_GROUP:RESCAN,${group}>")
  # The shared libraries still follow, and by then nothing needs them.
  target_link_options(${program} PRIVATE LINKER:--as-needed)
endfunction()
