// A function tied to the promise of its result. The promise is kept whether or not it runs.
#pragma once

#include <exception>
#include <stop_token>
#include <type_traits>
#include <utility>

#include "cleave/base/errors.h"
#include "cleave/future/future.h"

namespace cleave {
namespace internal {

template <typename F>
inline constexpr bool kTakesStopToken = std::is_invocable_v<F&, std::stop_token>;

}  // namespace internal

template <typename F>
using SubmitResult =
    std::decay_t<typename std::conditional_t<internal::kTakesStopToken<F>,
                                             std::invoke_result<F&, std::stop_token>,
                                             std::invoke_result<F&>>::type>;

namespace internal {

template <typename F>
class SubmittedTask {
 public:
  SubmittedTask(F fn, Promise<SubmitResult<F>> promise, const std::stop_source& pool_stop)
      : fn_(std::move(fn)), promise_(std::move(promise)) {
    if constexpr (kTakesStopToken<F>) pool_stop_ = pool_stop.get_token();
  }

  SubmittedTask(SubmittedTask&&) noexcept(std::is_nothrow_move_constructible_v<F>) = default;

  ~SubmittedTask() {
    if (promise_.IsPending()) promise_.SetError(Discarded());
  }

  void operator()() {
    if (!promise_.IsPending()) return;  // Cancelled while it was queued.
    if constexpr (kTakesStopToken<F>) {
      const std::stop_callback forward(pool_stop_, [this] { promise_.RequestStop(); });
      promise_.SetWith([this] { return fn_(promise_.stop_token()); });
    } else {
      promise_.SetWith(fn_);
    }
  }

 private:
  F fn_;
  Promise<SubmitResult<F>> promise_;
  std::stop_token pool_stop_;
};

}  // namespace internal
}  // namespace cleave
