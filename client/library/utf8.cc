#include "client/library/utf8.h"

#include <array>
#include <bit>
#include <cstddef>

namespace cleave::client {

bool IsUtf8(std::string_view text) {
  constexpr std::array<char32_t, 5> kLeastOfLength = {0, 0, 0x80, 0x800, 0x10000};
  for (size_t at = 0; at < text.size();) {
    const auto lead = static_cast<unsigned char>(text[at++]);
    if (lead < 0x80) continue;
    const int length = std::countl_one(lead);
    if (length < 2 || length > 4) return false;
    char32_t c = lead & (0x7f >> length);
    for (int i = 1; i < length; ++i) {
      if (at == text.size() || (text[at] & 0xc0) != 0x80) return false;
      c = c << 6 | (text[at++] & 0x3f);
    }
    const bool surrogate = c >= 0xd800 && c < 0xe000;
    if (c < kLeastOfLength[length] || c > 0x10ffff || surrogate) return false;
  }
  return true;
}

}  // namespace cleave::client
