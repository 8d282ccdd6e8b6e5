// A merge sort whose merges are parallel too. Call from inside a task.
#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <iterator>
#include <ranges>
#include <vector>

#include "cleave/algorithm/parallel_merge.h"

namespace cleave {
namespace internal {

// Sorts the `size` elements at `data`, leaving them at `other` if `to_other`. Each level of the
// recursion merges in the opposite direction to the one below, so nothing is copied back.
template <typename Data, typename Other, typename Less>
void MergeSort(Context& context, Data data, Other other, size_t size, bool to_other, Less& less,
               size_t threshold) {
  if (size <= threshold) {
    std::stable_sort(data, data + size, std::ref(less));
    if (to_other) std::move(data, data + size, other);
    return;
  }
  const size_t half = size / 2;
  Join(
      context, [&](Context& c) { MergeSort(c, data, other, half, !to_other, less, threshold); },
      [&](Context& c) {
        MergeSort(c, data + half, other + half, size - half, !to_other, less, threshold);
      });
  const auto merge = [&](auto from, auto to) {
    Merge</*kMove=*/true>(context, from, from + half, from + half, from + size, to, less,
                          threshold);
  };
  to_other ? merge(data, other) : merge(other, data);
}

}  // namespace internal

// Like std::stable_sort, with room for a second copy of the range. If it throws, Cancelled
// included, the elements are left valid but unspecified.
template <std::ranges::random_access_range Range, typename Less = std::less<>>
void ParallelSort(Context& context, Range&& range, Less less = {},
                  size_t threshold = kAutoThreshold) {
  const auto first = std::ranges::begin(range);
  const size_t size = std::ranges::distance(range);
  threshold = internal::ChooseThreshold(context, size, threshold, internal::kSmallestOrderedPiece);
  if (size <= threshold) return std::stable_sort(first, first + size, std::ref(less));
  // Moving them out, to be sorted back in, spares the elements a default constructor.
  std::vector<std::ranges::range_value_t<Range>> buffer(std::make_move_iterator(first),
                                                        std::make_move_iterator(first + size));
  internal::MergeSort(context, buffer.begin(), first, size, /*to_other=*/true, less, threshold);
}

}  // namespace cleave
