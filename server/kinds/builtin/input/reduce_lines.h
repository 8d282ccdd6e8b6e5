#pragma once

#include <string_view>
#include <type_traits>
#include <utility>

#include "cleave/forkjoin/join.h"
#include "server/kinds/builtin/input/records.h"

namespace cleave::builtin {

// Halves `text` at line ends, down to `threshold` bytes or a single line, maps each piece to a
// value with `leaf(piece)`, and joins neighbours with `combine(left, right)`.
template <typename Leaf, typename Combine>
std::invoke_result_t<Leaf&, std::string_view> ReduceLines(Context& context, std::string_view text,
                                                          size_t threshold, Leaf&& leaf,
                                                          Combine&& combine) {
  context.ThrowIfCancelled();
  if (text.size() <= threshold) return leaf(text);
  size_t mid = Lines::After(text, text.size() / 2);
  if (mid == text.size()) mid = Lines::Before(text, text.size() / 2);
  if (mid == 0) return leaf(text);
  auto [left, right] = Join(
      context,
      [&](Context& c) { return ReduceLines(c, text.substr(0, mid), threshold, leaf, combine); },
      [&](Context& c) { return ReduceLines(c, text.substr(mid), threshold, leaf, combine); });
  return combine(std::move(left), std::move(right));
}

}  // namespace cleave::builtin
