// One-to-one maps from a number's bits to unsigned keys in the same order, so that sorting the keys
// changes no value: not a NaN's payload, nor the sign of a zero.
#pragma once

#include <cstdint>

namespace cleave::builtin {

inline constexpr uint64_t kSignBit = uint64_t{1} << 63;

struct I64Keys {
  static constexpr uint64_t Encode(uint64_t bits) { return bits ^ kSignBit; }
  static constexpr uint64_t Decode(uint64_t key) { return key ^ kSignBit; }
};

// From -inf through -0 and 0 to inf, and then every NaN.
struct F64Keys {
  // Flipping the bits puts these first. Subtracting their number wraps them round to the end.
  static constexpr uint64_t kNegativeNans = (uint64_t{1} << 52) - 1;

  static constexpr uint64_t Encode(uint64_t bits) {
    return (bits ^ (-(bits >> 63) | kSignBit)) - kNegativeNans;
  }

  static constexpr uint64_t Decode(uint64_t key) {
    const uint64_t flipped = key + kNegativeNans;
    return flipped ^ (((flipped >> 63) - 1) | kSignBit);
  }
};

}  // namespace cleave::builtin
