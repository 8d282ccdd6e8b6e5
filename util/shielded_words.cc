#include "util/shielded_words.h"

#include <algorithm>

#include <absl/strings/ascii.h>

namespace cleave {

std::vector<std::string> ShieldedWords(std::span<const std::string> words) {
  const auto plain = [](char c) { return absl::ascii_isalnum(c) || c == '-'; };
  std::vector<std::string> shielded(words.rbegin(), words.rend());
  for (std::string& word : shielded) {
    if (!std::ranges::all_of(word, plain)) word += '\0';
  }
  return shielded;
}

std::string Unshielded(std::string word) {
  if (word.ends_with('\0')) word.pop_back();
  return word;
}

}  // namespace cleave
