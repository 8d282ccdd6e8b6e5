#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace cleave::builtin {

// Packs bytes [kFrom, kFrom + kBytes) of `record` into a number that compares as they do: the bytes
// from the top down, padded with zeros, and then a byte that says how many are left from kFrom on,
// up to kBytes + 1. That count puts "a" before "a\0". May read on to `read_end`.
template <size_t kBytes, size_t kFrom = 0>
uint64_t Head(std::string_view record, const char* read_end) {
  static_assert(kBytes < 8);
  const uint64_t count = std::clamp(record.size(), kFrom, kFrom + kBytes + 1) - kFrom;
  uint64_t word = 0;
  if (read_end - record.data() >= static_cast<ptrdiff_t>(kFrom + 8)) [[likely]] {
    std::memcpy(&word, record.data() + kFrom, 8);
  } else if (count > 0) {
    std::memcpy(&word, record.data() + kFrom, count);
  }
  // Looked up, because the compiler turns the same arithmetic into branches on the length.
  static constexpr auto kKept = [] {
    std::array<uint64_t, kBytes + 2> kept{};
    for (size_t i = 0; i < kept.size(); ++i) kept[i] = ~(~uint64_t{0} >> 8 * std::min(i, kBytes));
    return kept;
  }();
  return (__builtin_bswap64(word) & kKept[count]) | count << 8 * (7 - kBytes);
}

}  // namespace cleave::builtin
