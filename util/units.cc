#include "util/units.h"

#include <array>
#include <charconv>
#include <optional>
#include <span>
#include <stdexcept>

#include <fmt/format.h>

#include "util/text.h"

namespace cleave {
namespace {

// Names and worths of units, smallest first.
constexpr std::array<std::string_view, 7> kTimeUnits = {"ns", "us", "ms", "s", "m", "h", "d"};
constexpr std::array<double, 7> kTimeWorths = {1, 1e3, 1e6, 1e9, 60e9, 3600e9, 86400e9};
constexpr double kLongestDuration = 36500 * kTimeWorths.back();
constexpr std::array<std::string_view, 10> kSizeUnits = {"B", "KiB", "MiB", "GiB", "TiB",
                                                         "",  "KB",  "MB",  "GB",  "TB"};
constexpr std::array<double, 10> kSizeWorths = {1, 0x1p10, 0x1p20, 0x1p30, 0x1p40,
                                                1, 1e3,    1e6,    1e9,    1e12};
constexpr size_t kBinarySizeUnits = 5;

// Takes a number and its unit from the front of `text`.
std::optional<double> TakeQuantity(std::string_view& text, std::span<const std::string_view> units,
                                   std::span<const double> worths) {
  double number = 0;
  const auto [end, error] =
      std::from_chars(text.begin(), text.end(), number, std::chars_format::fixed);
  if (error != std::errc() || !(number >= 0)) return std::nullopt;
  text = {end, text.end()};
  if (text.starts_with(' ')) text.remove_prefix(1);
  const std::string_view name = text.substr(0, text.find_first_of("0123456789"));
  text.remove_prefix(name.size());
  const auto unit = FindChoice(name, units);
  return unit ? std::optional(number * worths[*unit]) : std::nullopt;
}

std::string FormatQuantity(double value, std::span<const std::string_view> units,
                           std::span<const double> worths, std::string_view gap) {
  size_t unit = 0;
  while (unit + 1 < units.size() && value >= worths[unit + 1]) ++unit;
  value /= worths[unit];
  return fmt::format("{:.{}g}{}{}", value, value < 999 ? 3 : 9, gap, units[unit]);
}

}  // namespace

uint64_t ParseCount(std::string_view text, uint64_t min, uint64_t max) {
  uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || end != text.end() || value < min || value > max) {
    throw std::invalid_argument(
        max == std::numeric_limits<uint64_t>::max()
            ? fmt::format("{} is not a whole number of at least {}", Quote(text), min)
            : fmt::format("{} is not a whole number from {} to {}", Quote(text), min, max));
  }
  return value;
}

std::chrono::nanoseconds ParseDuration(std::string_view text) {
  if (text == "0") return {};
  if (const size_t unit = text.find_first_not_of("0123456789. ");
      unit != text.npos && text.substr(unit) == "M") {
    throw std::invalid_argument(fmt::format(
        "{} could be minutes or months; write m for minutes, or give days, such as 180d",
        Quote(text)));
  }
  double total = 0;
  std::string_view rest = text;
  do {
    const auto part = TakeQuantity(rest, kTimeUnits, kTimeWorths);
    total += part.value_or(0);
    if (!part || total > kLongestDuration) {
      throw std::invalid_argument(
          fmt::format("{} is not a duration such as 200ms, 3s, 10m, 1h30m or 7d", Quote(text)));
    }
  } while (!rest.empty());
  return std::chrono::round<std::chrono::nanoseconds>(
      std::chrono::duration<double, std::nano>(total));
}

std::string FormatDuration(std::chrono::nanoseconds duration) {
  if (duration.count() == 0) return "0s";
  return FormatQuantity(static_cast<double>(duration.count()), kTimeUnits, kTimeWorths, "");
}

std::string FormatExactDuration(std::chrono::nanoseconds duration) {
  std::string text = FormatDuration(duration);
  const bool parses = static_cast<double>(duration.count()) <= kLongestDuration;
  if (parses && ParseDuration(text) == duration) return text;
  return fmt::format("{}s", std::chrono::duration<double>(duration).count());
}

uint64_t ParseSize(std::string_view text) {
  std::string_view rest = text;
  const auto size = TakeQuantity(rest, kSizeUnits, kSizeWorths);
  if (!size || !rest.empty() || *size > 0x1p62) {
    throw std::invalid_argument(
        fmt::format("{} is not a size such as 4096, 64KiB, 10MB or 1GiB", Quote(text)));
  }
  return static_cast<uint64_t>(*size);
}

std::string FormatSize(uint64_t bytes) {
  return FormatQuantity(static_cast<double>(bytes), std::span(kSizeUnits).first(kBinarySizeUnits),
                        kSizeWorths, " ");
}

}  // namespace cleave
