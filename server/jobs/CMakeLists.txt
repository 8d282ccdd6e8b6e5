# The values that jobs share with the stores, apart so that a store links without the engine.
cleave_library(
  cleave_job_values
  SOURCES bytes.cc items.cc refusal.cc
  PUBLIC cleave_plugin cleave_util
  PRIVATE PkgConfig::xxhash)

cleave_library(
  cleave_jobs
  SOURCES admission.cc appetite.cc batch_lending.cc batch_results.cc batch_run.cc bundle.cc
          catalog.cc clerk.cc convoy.cc custody.cc engine.cc ephemeral_convoy.cc ephemerals.cc
          feeder.cc followers.cc intake.cc item_feed.cc job.cc job_work.cc journal.cc loans.cc
          log_buffer.cc outbox.cc outcome.cc piece_run.cc request.cc results.cc route_work.cc
          routing.cc runner.cc store_health.cc submission.cc tally.cc
  PUBLIC cleave_job_values cleave_config
  PRIVATE cleave_pools absl::flat_hash_map absl::flat_hash_set fmt::fmt spdlog::spdlog)
# At -Og, GCC 12 takes std::stop_source's constructor for a read of the object that it is making.
target_compile_options(cleave_jobs PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
