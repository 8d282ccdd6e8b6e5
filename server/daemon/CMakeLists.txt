cleave_program(
  cleaved
  SOURCES changes.cc daemon.cc data_folder.cc flags.cc log.cc main.cc resources.cc setup.cc
          signals.cc systemd.cc
  LIBRARIES cleave_jobs cleave_kinds cleave_metrics cleave_process_kinds cleave_rpc cleave_store
            absl::strings absl::time CLI11::CLI11 spdlog::spdlog)
target_compile_definitions(cleaved PRIVATE CLEAVE_VERSION="${PROJECT_VERSION}")
# No job passes through this folder, so optimising it further would only slow the build.
target_compile_options(cleaved PRIVATE $<$<CONFIG:Release>:-O1>)
