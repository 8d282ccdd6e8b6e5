# Built by the fuzz preset. The parsers of the large libraries are compiled here, without the rest.
set(server ${PROJECT_SOURCE_DIR}/server)
cleave_program(
  cleave-fuzz
  SOURCES config.cc encodings.cc main.cc numbers.cc process.cc
          ${server}/jobs/refusal.cc
          ${server}/kinds/builtin/input/arguments.cc
          ${server}/kinds/builtin/input/number.cc
          ${server}/kinds/builtin/input/simd.cc
          ${server}/kinds/process/arguments.cc
          ${server}/kinds/process/protocol.cc
          ${server}/kinds/process/script.cc
          ${server}/rpc/services/cursor_token.cc
          ${server}/store/encoding.cc
  LIBRARIES cleave_config cleave_plugin absl::strings PkgConfig::highway)
target_link_options(cleave-fuzz PRIVATE -fsanitize=fuzzer)
# Highway would include this file again for each instruction set.
set_source_files_properties(${server}/kinds/builtin/input/simd.cc
                            PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_DEFINITIONS HWY_COMPILE_ONLY_STATIC)
