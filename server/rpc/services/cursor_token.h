// A page or resume token, which clients take as opaque.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace cleave::rpc {

std::string MakeCursorToken(const std::vector<uint64_t>& numbers);

// Gives exactly `count` numbers, or throws std::invalid_argument naming `field`.
std::vector<uint64_t> ParseCursorToken(const std::string& token, size_t count,
                                       std::string_view field);

}  // namespace cleave::rpc
