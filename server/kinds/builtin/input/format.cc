#include "server/kinds/builtin/input/format.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "server/kinds/builtin/input/arguments.h"
#include "util/text.h"

namespace cleave::builtin {
namespace {

constexpr EnumNames<Format, 4> kFormatNames{{"lines", "numbers", "f64", "i64"}};

std::vector<std::string_view> NamesOf(std::span<const Format> formats) {
  std::vector<std::string_view> names;
  for (const Format format : formats) names.push_back(kFormatNames[format]);
  return names;
}

}  // namespace

ParamInfo FormatInfo(std::span<const Format> choices) {
  const std::vector<std::string_view> names = NamesOf(choices);
  return {"format", fmt::format("one of {}", fmt::join(names, ", ")), std::string(names.front())};
}

Format ReadFormat(const Params& params, std::span<const Format> choices) {
  return ReadParam(params, "format", choices.front(), [choices](std::string_view text) {
    const std::vector<std::string_view> names = NamesOf(choices);
    const std::optional<size_t> found = FindChoice(text, names);
    if (!found) throw std::invalid_argument(UnknownChoice("format", text, names));
    return choices[*found];
  });
}

size_t CountValues(std::string_view input) {
  if (input.size() % kValueSize != 0) {
    ThrowBadValue(fmt::format(
        "{} bytes is not a whole number of {}-byte values; for text, use format=numbers",
        input.size(), kValueSize));
  }
  return input.size() / kValueSize;
}

}  // namespace cleave::builtin
