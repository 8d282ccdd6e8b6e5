// Numbers in base 128, lowest digit first, as Protobuf, stored records and packed items hold them.
#pragma once

#include <cstdint>
#include <iterator>
#include <optional>
#include <string>
#include <string_view>

namespace cleave {

inline constexpr int kLongestVarint = 10;

// Returns the iterator past the last digit.
auto WriteVarint(std::output_iterator<char> auto out, uint64_t number) {
  for (; number >= 0x80; number >>= 7) *out++ = static_cast<char>(number | 0x80);
  *out++ = static_cast<char>(number);
  return out;
}

inline void PutVarint(std::string& out, uint64_t number) {
  WriteVarint(std::back_inserter(out), number);
}

// None if `in` does not begin with a whole number.
inline std::optional<uint64_t> TakeVarint(std::string_view& in) {
  if (!in.empty() && static_cast<uint8_t>(in.front()) < 0x80) [[likely]] {
    const auto digit = static_cast<uint8_t>(in.front());
    in.remove_prefix(1);
    return digit;
  }
  uint64_t number = 0;
  for (int shift = 0; shift < 64 && !in.empty(); shift += 7) {
    const auto byte = static_cast<uint8_t>(in.front());
    in.remove_prefix(1);
    number |= uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) return number;
  }
  return std::nullopt;
}

}  // namespace cleave
