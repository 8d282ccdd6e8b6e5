// Telling UTF-8 from other bytes, as strictly as Protobuf does.
#pragma once

#include <cstddef>
#include <string_view>

namespace cleave {

// The length of the character that starts `text`, or 0 if none does.
size_t Utf8Length(std::string_view text);

bool IsUtf8(std::string_view text);

}  // namespace cleave
