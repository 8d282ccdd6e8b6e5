#include "server/rpc/services/cursor_token.h"

#include <stdexcept>

#include <absl/strings/escaping.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include "util/text.h"

namespace cleave::rpc {

std::string MakeCursorToken(const std::vector<uint64_t>& numbers) {
  return absl::WebSafeBase64Escape(absl::StrJoin(numbers, ","));
}

std::vector<uint64_t> ParseCursorToken(const std::string& token, size_t count,
                                       std::string_view field) {
  std::string text;
  std::vector<uint64_t> numbers;
  bool valid = absl::WebSafeBase64Unescape(token, &text);
  for (const auto part : absl::StrSplit(text, absl::MaxSplits(',', static_cast<int>(count)))) {
    valid = absl::SimpleAtoi(part, &numbers.emplace_back()) && valid;
  }
  if (!valid || numbers.size() != count) {
    throw std::invalid_argument(fmt::format("{} {} is not from this server", field, Quote(token)));
  }
  return numbers;
}

}  // namespace cleave::rpc
