// Two-way fork and join. Call from inside a task, with that task's Context.
#pragma once

#include <optional>
#include <type_traits>
#include <utility>

#include "cleave/base/result.h"
#include "cleave/forkjoin/context.h"

namespace cleave {
namespace internal {

struct JoinAccess {
  [[gnu::always_inline]] static bool RunsInline(const Context& context, Site site) {
    return __builtin_expect(Peek(context.inline_site_) == site, 1) &&
           __builtin_expect(StackPointer() > context.stack_floor_, 1);
  }
};

template <typename A, typename B>
inline char site_tag;

template <typename A, typename B>
using JoinPair = std::pair<StoredResult<A, Context&>, StoredResult<B, Context&>>;

void ForkAndJoin(Context& context, Site site, FunctionRef<void(Context&)> a,
                 FunctionRef<void(Context&)> b);

template <typename F>
inline constexpr bool kFitsRegisters = std::is_reference_v<F> || sizeof(F) <= 2 * sizeof(void*);

// Out of line, so that the inline path can keep temporaries in registers. For that it must be given
// small ones by value, and larger ones as copies.
template <typename A, typename B, typename GivenA, typename GivenB>
[[gnu::noinline]] JoinPair<A, B> RecordedJoin(Context& context, GivenA a, GivenB b) {
  std::optional<StoredResult<A, Context&>> first;
  std::optional<StoredResult<B, Context&>> second;
  ForkAndJoin(
      context, &site_tag<A, B>, [&](Context& c) { first.emplace(CallStored(a, c)); },
      [&](Context& c) { second.emplace(CallStored(b, c)); });
  return {std::move(*first), std::move(*second)};
}

// Not always_inline: while this is still a call, GCC splits a recursion's test for a leaf from the
// rest, and leaves then cost no call.
template <typename A, typename B>
inline JoinPair<A, B> JoinBoth(Context& context, A&& a, B&& b) {
  if (JoinAccess::RunsInline(context, &site_tag<A, B>)) [[likely]] {
    return {CallStored(a, context), CallStored(b, context)};
  }
  if constexpr (kFitsRegisters<A> && kFitsRegisters<B>) {
    return RecordedJoin<A, B, A, B>(context, std::forward<A>(a), std::forward<B>(b));
  } else {
    A own_a(std::forward<A>(a));
    B own_b(std::forward<B>(b));
    return RecordedJoin<A, B, A&, B&>(context, own_a, own_b);
  }
}

}  // namespace internal

template <typename F>
using TaskResult = std::decay_t<std::invoke_result_t<F&, Context&>>;

template <typename A, typename B>
using JoinResult =
    std::conditional_t<std::is_void_v<TaskResult<A>> && std::is_void_v<TaskResult<B>>, void,
                       internal::JoinPair<A, B>>;

// Runs `a(context)` here, while an idle worker may take `b(context)`, and returns when both have
// finished: a pair of their results, in which Unit stands for void, or nothing if both are void.
//
// If one side throws, the other is cancelled and waited for, and the first error other than
// Cancelled is rethrown. Join itself throws Cancelled in a cancelled task, and StackExhausted.
// The sides may run one after the other, so `a` must not wait for `b`.
template <typename A, typename B>
[[gnu::always_inline]] inline JoinResult<A, B> Join(Context& context, A&& a, B&& b) {
  return static_cast<JoinResult<A, B>>(
      internal::JoinBoth(context, std::forward<A>(a), std::forward<B>(b)));
}

}  // namespace cleave
