// Reduces a range of indexes by halving it. Call from inside a task.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include "cleave/algorithm/threshold.h"
#include "cleave/forkjoin/join.h"

namespace cleave {
namespace internal {

template <typename T, typename Leaf, typename Combine>
struct Reduction {
  T Run(Context& context, size_t lo, size_t hi) const {
    if (hi - lo <= threshold) return leaf(context, lo, hi);
    const size_t mid = lo + (hi - lo) / 2;
    auto [left, right] = Join(
        context, [this, lo, mid](Context& c) { return Run(c, lo, mid); },
        [this, mid, hi](Context& c) { return Run(c, mid, hi); });
    return combine(std::move(left), std::move(right));
  }

  Leaf& leaf;
  Combine& combine;
  size_t threshold;
};

}  // namespace internal

// Cuts [begin, end) into pieces of at most `threshold` indexes, maps each to a value with
// `leaf(context, lo, hi)`, and joins neighbours with `combine(left, right)`, which must be
// associative but need not commute. An empty range gives `leaf(context, begin, begin)`.
template <typename Leaf, typename Combine>
auto ParallelReduce(Context& context, size_t begin, size_t end, Leaf&& leaf, Combine&& combine,
                    size_t threshold = kAutoThreshold) {
  using T = std::decay_t<std::invoke_result_t<Leaf&, Context&, size_t, size_t>>;
  end = std::max(begin, end);
  const internal::Reduction<T, Leaf, Combine> reduction{
      leaf, combine, internal::ChooseThreshold(context, end - begin, threshold)};
  return reduction.Run(context, begin, end);
}

}  // namespace cleave
