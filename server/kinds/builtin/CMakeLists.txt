cleave_library(
  cleave_builtin_kinds
  SOURCES count.cc
          echo.cc
          fib.cc
          input/arguments.cc
          input/format.cc
          input/number.cc
          input/simd.cc
          output.cc
          skew.cc
          sleep.cc
          sort.cc
          sorting/buckets.cc
          sorting/buffer.cc
          sorting/orders.cc
          sorting/sort_binary.cc
          sorting/sort_text.cc
          word_table.cc
          wordcount.cc
  PUBLIC cleave_plugin cleave_util
  PRIVATE absl::btree absl::hash PkgConfig::highway)
# Highway compiles this file once for each instruction set, by having it include itself.
set_source_files_properties(input/simd.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
