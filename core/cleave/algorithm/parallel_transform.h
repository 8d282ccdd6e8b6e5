// Maps one range onto another. Call from inside a task.
#pragma once

#include <cstddef>
#include <iterator>
#include <ranges>

#include "cleave/algorithm/parallel_for.h"

namespace cleave {

// Sets `output[i]` to `fn(input[i])` for every element of `input`. The two may be the same range.
template <std::ranges::random_access_range Input, std::random_access_iterator Output, typename F>
void ParallelTransform(Context& context, Input&& input, Output output, F fn,
                       size_t threshold = kAutoThreshold) {
  const auto first = std::ranges::begin(input);
  const auto piece = [&](Context&, size_t lo, size_t hi) {
    for (size_t i = lo; i < hi; ++i) output[i] = fn(first[i]);
  };
  ParallelFor(context, 0, std::ranges::distance(input), piece, threshold);
}

}  // namespace cleave
