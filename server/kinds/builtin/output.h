// What a kind hands back: its output and its progress.
#pragma once

#include <atomic>
#include <cstdint>
#include <string_view>

#include "cleave/kind.h"

namespace cleave::builtin {

// As much output as can be written between two looks at the stop token.
inline constexpr size_t kOutputSlice = size_t{1} << 20;

// Work::Write for output of any size. Throws Cancelled if the work is stopped on the way.
void WriteOutput(Work& work, std::string_view bytes);

// Reports progress for a kind that works on a copy of the input, which may be shorter than the
// input or one newline longer. Advance is for any thread.
class Progress {
 public:
  explicit Progress(Work& work) : work_(work) {}

  void Advance(uint64_t bytes);
  void Finish() { Advance(work_.input().size()); }

 private:
  Work& work_;
  std::atomic<uint64_t> done_ = 0;
};

}  // namespace cleave::builtin
