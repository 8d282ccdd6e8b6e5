#include "server/config/names.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

namespace cleave {

void CheckName(const Setting& entry, const std::vector<std::string_view>& taken) {
  constexpr size_t kLongestName = 64;
  constexpr size_t kMostNames = 1000;
  const std::string& name = entry.key();
  const auto allowed = [](char c) {
    return absl::ascii_isalnum(c) || c == '_' || c == '-' || c == '.';
  };
  if (name.empty() || name.size() > kLongestName || !absl::ascii_isalnum(name[0]) ||
      !std::ranges::all_of(name, allowed)) {
    entry.Fail(fmt::format(
        "a name has 1 to {} ASCII letters, digits, _, - and ., and begins with a letter or digit",
        kLongestName));
  }
  const auto twin = FindChoice(name, taken);
  if (twin && taken[*twin] != name) {
    entry.Fail(fmt::format("the name differs from {} only in letter case", Quote(taken[*twin])));
  }
  if (!twin && taken.size() == kMostNames) {
    entry.Fail(fmt::format("there may be at most {} pools, and as many kinds", kMostNames));
  }
}

}  // namespace cleave
