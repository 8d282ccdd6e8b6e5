// Putting users' text into messages, logs and terminals, and naming things to users.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace cleave {

// `text` as valid UTF-8 on one line: control characters and stray bytes become escapes.
std::string Printable(std::string_view text);

// Printable, in double quotes, and cut short when long.
std::string Quote(std::string_view text);

// `text` without the UTF-8 byte-order mark that some editors put first.
std::string_view SkipByteOrderMark(std::string_view text);

// Such as: unknown kind "srot"; did you mean "sort"? (choices: count, sort)
std::string UnknownChoice(std::string_view what, std::string_view given,
                          std::span<const std::string_view> choices);

// The place of `given` among `choices`, in any letter case.
std::optional<size_t> FindChoice(std::string_view given, std::span<const std::string_view> choices);

// The names of an enum whose values count from 0.
template <typename Enum, size_t kCount>
struct EnumNames {
  std::array<std::string_view, kCount> names;

  constexpr std::string_view operator[](Enum value) const {
    return names[static_cast<size_t>(value)];
  }

  std::optional<Enum> Find(std::string_view name) const {
    const auto index = FindChoice(name, names);
    return index ? std::optional(static_cast<Enum>(*index)) : std::nullopt;
  }
};

}  // namespace cleave
