// The `format` parameter of sort and count. Each function throws BadInput.
#pragma once

#include <bit>
#include <cstddef>
#include <span>
#include <string_view>

#include "cleave/kind.h"

namespace cleave::builtin {

enum class Format { kLines, kNumbers, kF64, kI64 };

// Of an f64 or an i64.
inline constexpr size_t kValueSize = 8;
static_assert(std::endian::native == std::endian::little, "f64 and i64 are read without swapping");

// In both, a kind's first choice is its default.
ParamInfo FormatInfo(std::span<const Format> choices);
Format ReadFormat(const Params& params, std::span<const Format> choices);

// How many values a binary input holds.
size_t CountValues(std::string_view input);

}  // namespace cleave::builtin
