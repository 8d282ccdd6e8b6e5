// Merges two sorted ranges by splitting both around one element. Call from inside a task.
#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <iterator>
#include <ranges>
#include <utility>

#include "cleave/algorithm/threshold.h"
#include "cleave/forkjoin/join.h"

namespace cleave {
namespace internal {

// Fewer elements than this are merged or sorted sooner than a thief could arrive.
inline constexpr size_t kSmallestOrderedPiece = 2048;

// Moves the elements if `kMove`, else copies them.
template <bool kMove, typename A, typename B, typename Output, typename Less>
void Merge(Context& context, A a, A a_end, B b, B b_end, Output output, Less& less,
           size_t threshold) {
  // With one element on each side, a split could leave one half with both.
  if (static_cast<size_t>((a_end - a) + (b_end - b)) <= std::max<size_t>(threshold, 2)) {
    const auto pass = [&output](auto& from) {
      if constexpr (kMove) {
        *output++ = std::move(*from++);
      } else {
        *output++ = *from++;
      }
    };
    while (a != a_end && b != b_end) less(*b, *a) ? pass(b) : pass(a);
    while (a != a_end) pass(a);
    while (b != b_end) pass(b);
    return;
  }
  // Halve the longer side. The two bounds keep equal elements of `a` ahead of those of `b`.
  A a_mid = a + (a_end - a) / 2;
  B b_mid = b + (b_end - b) / 2;
  if (a_end - a >= b_end - b) {
    b_mid = std::lower_bound(b, b_end, *a_mid, std::ref(less));
  } else {
    a_mid = std::upper_bound(a, a_end, *b_mid, std::ref(less));
  }
  const Output output_mid = output + ((a_mid - a) + (b_mid - b));
  Join(
      context, [&](Context& c) { Merge<kMove>(c, a, a_mid, b, b_mid, output, less, threshold); },
      [&](Context& c) {
        Merge<kMove>(c, a_mid, a_end, b_mid, b_end, output_mid, less, threshold);
      });
}

}  // namespace internal

// Like std::merge: copies the sorted ranges `a` and `b`, in order, to `output`, which overlaps
// neither. Of equal elements, those of `a` come first.
template <std::ranges::random_access_range A, std::ranges::random_access_range B,
          std::random_access_iterator Output, typename Less = std::less<>>
void ParallelMerge(Context& context, const A& a, const B& b, Output output, Less less = {},
                   size_t threshold = kAutoThreshold) {
  threshold = internal::ChooseThreshold(context, std::size(a) + std::size(b), threshold,
                                        internal::kSmallestOrderedPiece);
  internal::Merge</*kMove=*/false>(context, std::begin(a), std::end(a), std::begin(b), std::end(b),
                                   output, less, threshold);
}

}  // namespace cleave
