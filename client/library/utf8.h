#pragma once

#include <string_view>

namespace cleave::client {

bool IsUtf8(std::string_view text);

}  // namespace cleave::client
