cleave_library(
  cleave_metrics
  SOURCES engine_metrics.cc families.cc metrics_server.cc process_metrics.cc
  PUBLIC cleave_config cleave_job_values
  PRIVATE absl::strings prometheus-cpp::pull spdlog::spdlog)
