#include "util/text.h"

#include <algorithm>
#include <numeric>
#include <vector>

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "util/utf8.h"

namespace cleave {
namespace {

// The length of the printable character that starts `text`, or 0 if there is none.
size_t PrintableLength(std::string_view text) {
  const size_t length = Utf8Length(text);
  if (length == 1) return absl::ascii_isprint(text[0]) ? 1 : 0;
  // U+0080 to U+009F.
  const bool control = length == 2 && text < "\xc2\xa0";
  // A byte-order mark cannot be seen, and the others turn the text after them around.
  const std::string_view character = text.substr(0, length);
  const bool deceptive = character == "\xef\xbb\xbf" ||
                         (character > "\xe2\x80\xa9" && character < "\xe2\x80\xaf") ||
                         (character > "\xe2\x81\xa5" && character < "\xe2\x81\xaa");
  return control || deceptive ? 0 : length;
}

size_t EditDistance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char c : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j < row.size(); ++j) {
      const size_t replace = diagonal + (absl::ascii_tolower(c) == b[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replace, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

constexpr size_t kLongestQuote = 80;

}  // namespace

std::string Printable(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const size_t length = PrintableLength(text);
    if (length > 0) {
      result += text.substr(0, length);
    } else if (const size_t at = std::string_view("\n\r\t").find(text[0]); at < 3) {
      result += {'\\', "nrt"[at]};
    } else {
      result += fmt::format("\\x{:02x}", static_cast<unsigned char>(text[0]));
    }
    text.remove_prefix(std::max<size_t>(length, 1));
  }
  return result;
}

std::string Quote(std::string_view text) {
  return fmt::format("\"{}\"{}", Printable(text.substr(0, kLongestQuote)),
                     text.size() > kLongestQuote ? "..." : "");
}

std::string_view SkipByteOrderMark(std::string_view text) {
  return text.starts_with("\xef\xbb\xbf") ? text.substr(3) : text;
}

std::string UnknownChoice(std::string_view what, std::string_view given,
                          std::span<const std::string_view> choices) {
  std::string message = fmt::format("unknown {} {}", what, Quote(given));
  if (choices.empty()) return message + " (there are none)";
  const auto distance = [&](std::string_view choice) {
    return EditDistance(given.substr(0, kLongestQuote), choice);
  };
  const std::string_view nearest = std::ranges::min(choices, {}, distance);
  // An option's dashes make it no more like another.
  const size_t letters = nearest.size() - (nearest.starts_with("--") ? 2 : 0);
  if (distance(nearest) <= (letters + 1) / 2) {
    message += fmt::format("; did you mean \"{}\"?", nearest);
  }
  return fmt::format("{} (choices: {})", message, fmt::join(choices, ", "));
}

std::optional<size_t> FindChoice(std::string_view given,
                                 std::span<const std::string_view> choices) {
  for (size_t i = 0; i < choices.size(); ++i) {
    if (absl::EqualsIgnoreCase({given.data(), given.size()},
                               {choices[i].data(), choices[i].size()})) {
      return i;
    }
  }
  return std::nullopt;
}

}  // namespace cleave
