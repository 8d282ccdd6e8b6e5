// A general hash map spends most of its time here on branches that depend on a word's length, in
// hashing and in comparing. This one packs nearly every word into two numbers without a branch.
#include "server/kinds/builtin/word_table.h"

#include <bit>

#include <absl/hash/hash.h>

#include "server/kinds/builtin/input/head.h"
#include "server/kinds/builtin/input/records.h"

namespace cleave::builtin {
namespace {

// Identifies a word of up to this many bytes, and stands for a longer one by its hash.
struct Fingerprint {
  static constexpr size_t kWholeWord = 14;

  Fingerprint(std::string_view word, const char* read_end)
      : first(Head<7>(word, read_end)),
        rest(word.size() <= kWholeWord ? Head<7, 7>(word, read_end) : absl::HashOf(word) | 0xff) {}

  bool operator==(const Fingerprint&) const = default;

  uint64_t first;
  uint64_t rest;
};

}  // namespace

WordCounts CountWords(std::string_view text) {
  WordCounts result{.words = AllRecords<Words>(text)};
  std::vector<std::string_view>& words = result.words;
  std::vector<Fingerprint> prints;
  prints.reserve(words.size());
  result.counts.resize(words.size());
  // Open addressing, at most half full. A slot holds one more than a distinct word's index.
  std::vector<uint32_t> slots(std::bit_ceil(2 * words.size()));
  const size_t mask = slots.size() - 1;

  // The distinct words gather at the front of the same list.
  for (const std::string_view word : words) {
    const Fingerprint print(word, text.end());
    const auto matches = [&](uint32_t i) {
      return prints[i] == print && (word.size() <= Fingerprint::kWholeWord || words[i] == word);
    };
    size_t at = absl::HashOf(print.first, print.rest) & mask;
    while (slots[at] != 0 && !matches(slots[at] - 1)) at = (at + 1) & mask;
    if (slots[at] == 0) {
      words[prints.size()] = word;
      prints.push_back(print);
      slots[at] = prints.size();
    }
    ++result.counts[slots[at] - 1];
  }
  words.resize(prints.size());
  result.counts.resize(prints.size());
  return result;
}

}  // namespace cleave::builtin
