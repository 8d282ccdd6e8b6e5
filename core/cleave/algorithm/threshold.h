// Where the parallel algorithms stop splitting.
#pragma once

#include <algorithm>
#include <cstddef>

#include "cleave/forkjoin/context.h"

namespace cleave {

// As a threshold, asks the algorithm to choose one.
inline constexpr size_t kAutoThreshold = 0;

namespace internal {

// Enough pieces to even out a very skewed load, yet too few for their forks to cost anything.
inline constexpr size_t kPiecesPerThread = 128;

// `threshold` if one was given, else one for `size` elements that is no less than `smallest`.
inline size_t ChooseThreshold(const Context& context, size_t size, size_t threshold,
                              size_t smallest = 1) {
  if (threshold != kAutoThreshold) return threshold;
  return std::max(smallest, size / (kPiecesPerThread * context.parallelism()));
}

}  // namespace internal
}  // namespace cleave
