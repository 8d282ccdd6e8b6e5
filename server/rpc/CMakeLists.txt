cleave_library(
  cleave_rpc
  SOURCES methods.cc server.cc shard.cc
          access/credentials.cc access/gate.cc access/pem.cc access/rotating_tls.cc
          services/catalog.cc services/cursor_token.cc
          services/errors.cc services/events.cc services/follow.cc
          services/inbox.cc services/intake.cc services/messages.cc services/outcome_inbox.cc
          services/pools.cc services/single_job.cc services/spec_reader.cc services/standard.cc
          services/stream_jobs.cc services/upload_job.cc
          transport/acceptor.cc transport/call.cc transport/library_log.cc
          transport/listening_socket.cc transport/loop.cc
  PUBLIC cleave_config
  PRIVATE cleave_jobs cleave_proto cleave_standard_proto absl::strings absl::synchronization OpenSSL::Crypto
          spdlog::spdlog $<TARGET_NAME_IF_EXISTS:absl::log_initialize>
          $<TARGET_NAME_IF_EXISTS:absl::log_sink_registry>)
target_compile_definitions(cleave_rpc PRIVATE CLEAVE_VERSION="${PROJECT_VERSION}")
# Every file parses the headers of gRPC and Protobuf, which takes longer than its own code.
set_target_properties(cleave_rpc PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 32)
# GCC takes the frame of a coroutine in a unity build for a class in a header.
target_compile_options(cleave_rpc PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
