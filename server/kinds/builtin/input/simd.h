// Scans with the widest vectors that this CPU has. None needs alignment or reads past its input.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace cleave::builtin {

// How many of the 8-byte values in `bytes` are less than `limit`.
size_t CountLess(std::string_view bytes, double limit);
size_t CountLess(std::string_view bytes, int64_t limit);

// The most text that the functions below take at once.
inline constexpr size_t kScanSize = 4096;

// With room for a scan to write past the offsets that it finds.
using Offsets = std::array<uint32_t, kScanSize + 64>;

// Each stores offsets into `text` in ascending order, and returns how many.
size_t FindNewlines(std::string_view text, Offsets& offsets);
// Every first byte of a word, and every first byte after one.
size_t FindWordEdges(std::string_view text, bool starts_in_word, Offsets& offsets);

}  // namespace cleave::builtin
