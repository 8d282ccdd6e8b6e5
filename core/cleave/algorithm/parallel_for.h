// A loop over a range of indexes, run by halving it. Call from inside a task.
#pragma once

#include <cstddef>

#include "cleave/algorithm/parallel_reduce.h"

namespace cleave {

// Calls `body(context, lo, hi)` on pieces of at most `threshold` indexes that together cover
// [begin, end) exactly once.
template <typename Body>
void ParallelFor(Context& context, size_t begin, size_t end, Body&& body,
                 size_t threshold = kAutoThreshold) {
  if (begin >= end) return;
  const auto leaf = [&body](Context& c, size_t lo, size_t hi) {
    body(c, lo, hi);
    return Unit{};
  };
  ParallelReduce(context, begin, end, leaf, [](Unit, Unit) { return Unit{}; }, threshold);
}

}  // namespace cleave
