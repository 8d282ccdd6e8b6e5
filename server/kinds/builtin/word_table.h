#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace cleave::builtin {

// Each word of a text once, in order of first appearance, and how often it appears.
struct WordCounts {
  std::vector<std::string_view> words;
  std::vector<uint32_t> counts;
};

// On the calling thread. Meant for a text that fits a cache.
WordCounts CountWords(std::string_view text);

}  // namespace cleave::builtin
