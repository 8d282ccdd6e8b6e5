#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace cleave::builtin {

// Compilers make a branch of std::min, which a word's length would mispredict half of the time.
constexpr ptrdiff_t BranchlessMin(ptrdiff_t a, ptrdiff_t b) {
  return b + ((a - b) & (a - b) >> 63);
}

// Packs bytes [kFrom, kFrom + kBytes) of `record` into a number that compares as they do: the bytes
// from the top down, padded with zeros, and then a byte that says how many are left from kFrom on,
// up to kBytes + 1. That count puts "a" before "a\0". May read on to `read_end`.
template <size_t kBytes, size_t kFrom = 0>
uint64_t Head(std::string_view record, const char* read_end) {
  static_assert(kBytes < 8);
  const uint64_t count =
      BranchlessMin(record.size(), kFrom + kBytes + 1) - BranchlessMin(record.size(), kFrom);
  uint64_t word = 0;
  if (read_end - record.data() >= static_cast<ptrdiff_t>(kFrom + 8)) [[likely]] {
    std::memcpy(&word, record.data() + kFrom, 8);
  } else if (count > 0) {
    std::memcpy(&word, record.data() + kFrom, count);
  }
  const uint64_t kept = ~(~uint64_t{0} >> 8 * BranchlessMin(count, kBytes));
  return (__builtin_bswap64(word) & kept) | count << 8 * (7 - kBytes);
}

}  // namespace cleave::builtin
