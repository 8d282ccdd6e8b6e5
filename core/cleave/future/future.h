// A result that may not have arrived yet. Futures and promises are handles: copies share one
// result, and any of them may be used from any thread. The first completion wins.
//
// A continuation runs exactly once: on the thread that completes the future or, if that has
// happened, on the one that attaches it. Chains may be of any length.
#pragma once

#include <concepts>
#include <exception>
#include <memory>
#include <stop_token>
#include <type_traits>
#include <utility>

#include "cleave/base/errors.h"
#include "cleave/base/result.h"
#include "cleave/base/time.h"
#include "cleave/future/state.h"
#include "cleave/future/timer.h"

namespace cleave {

template <typename T>
class Future;
template <typename T>
class Promise;

namespace internal {

// The value of the future that a stage returning R gives: a returned future is waited for.
template <typename R>
struct Flattened {
  using Type = R;
};
template <typename T>
struct Flattened<Future<T>> {
  using Type = T;
};

}  // namespace internal

template <typename T>
class Future {
 public:
  using Value = T;

  // Refers to no result. Only `valid` and assignment may be used.
  Future() = default;

  bool valid() const { return state_ != nullptr; }
  bool IsReady() const { return state_->IsReady(); }

  // False if `timeout` passes first.
  bool Wait(Duration timeout = kForever) const { return state_->Wait(DeadlineAfter(timeout)); }

  // Waits, then returns a reference to the value or throws the error. Throws TimedOut, leaving the
  // future as it is, if `timeout` passes first.
  decltype(auto) Get(Duration timeout = kForever) const& {
    if (!IsReady() && !Wait(timeout)) throw TimedOut();
    if (state_->error()) std::rethrow_exception(state_->error());
    if constexpr (!std::is_void_v<T>) return std::as_const(*state_->value);
  }

  // A temporary gives a copy, so that nothing dangles; it is taken if it cannot be copied.
  T Get(Duration timeout = kForever) && {
    if constexpr (std::is_void_v<T> || std::is_copy_constructible_v<T>) {
      return Get(timeout);
    } else {
      return Take(timeout);
    }
  }

  // Like Get, but moves the value out. No other user of the result may read it afterwards.
  T Take(Duration timeout = kForever) {
    Get(timeout);
    if constexpr (!std::is_void_v<T>) return std::move(*state_->value);
  }

  // Waits, then returns the error, or null for a value.
  const std::exception_ptr& error() const {
    state_->Wait(kNever);
    return state_->error();
  }

  // Fails this future with Cancelled and asks its producer to stop, without waiting for that.
  // Earlier stages of a chain are not affected. False if it was already complete.
  bool Cancel() const { return state_->Abandon(std::make_exception_ptr(Cancelled())); }

  // Does what Cancel does, but with TimedOut, if the future is not complete within `timeout`.
  Future OrTimeout(Duration timeout) const {
    internal::ExpireAt(state_, DeadlineAfter(timeout));
    return *this;
  }

  // Calls `fn(future)` when this future is ready. It must not throw.
  template <typename F>
  void OnReady(F fn) const {
    state_->OnReady([fn = std::move(fn), self = *this]() mutable { fn(self); });
  }

  // Each of the following returns the future of `fn`'s result, or of what it throws. If `fn`
  // returns a future, that is waited for in turn.

  // Calls `fn(future)` however this future ends.
  template <typename F>
  auto Handle(F fn) const {
    using R = std::decay_t<std::invoke_result_t<F&, Future&>>;
    Promise<typename internal::Flattened<R>::Type> promise;
    auto next = promise.future();
    OnReady([fn = std::move(fn), promise = std::move(promise)](Future& self) mutable {
      if (promise.IsPending()) promise.SetWith([&] { return fn(self); });
    });
    return next;
  }

  // Calls `fn(value)`, or `fn()` for a Future<void>. An error passes on without calling it.
  template <typename F>
  auto Then(F fn) const {
    return Handle([fn = std::move(fn)](Future& self) mutable { return self.Apply(fn); });
  }

  // The same, as a task of `executor`, which must outlive this future's completion.
  template <typename E, typename F>
  auto Then(E& executor, F fn) const {
    return Handle([&executor, fn = std::move(fn)](Future& self) mutable {
      self.Get();
      return executor.Submit([self, fn = std::move(fn)]() mutable { return self.Apply(fn); })
          .Handle([](auto& ran) { return ran.Take(); });
    });
  }

  // Replaces an error of type E with `fn(error)`. A value, or another error, passes on.
  template <typename E = std::exception, typename F>
  Future Recover(F fn) const {
    return Handle([fn = std::move(fn)](Future& self) mutable {
      try {
        self.Get();
        return self;
      } catch (const E& error) {
        Promise<T> promise;
        promise.SetWith([&] { return fn(error); });
        return promise.future();
      }
    });
  }

 private:
  friend class Promise<T>;

  explicit Future(std::shared_ptr<internal::FutureState<T>> state) : state_(std::move(state)) {}

  template <typename F>
  auto Apply(F& fn) const {
    if constexpr (std::is_void_v<T>) {
      Get();
      return fn();
    } else {
      return fn(Get());
    }
  }

  std::shared_ptr<internal::FutureState<T>> state_;
};

// The producer's side. If the last copy goes before a result is set, the result is BrokenPromise.
template <typename T>
class Promise {
 public:
  Promise() = default;
  Promise(const Promise& other) : state_(other.state_) {
    if (state_) state_->AddPromise();
  }
  Promise(Promise&&) noexcept = default;
  Promise& operator=(Promise other) noexcept {
    state_.swap(other.state_);
    return *this;
  }
  ~Promise() {
    if (state_) state_->DropPromise();
  }

  Future<T> future() const { return Future<T>(state_); }

  // False once completed, by anyone, or moved from.
  bool IsPending() const { return state_ && !state_->claimed(); }

  // Stopped when the future is cancelled or times out, and by RequestStop.
  std::stop_token stop_token() const { return state_->stop().get_token(); }
  void RequestStop() const { state_->stop().request_stop(); }

  // These two return false, and do nothing, if the future was already complete.

  template <typename... Args>
  bool SetValue(Args&&... args) const {
    // A waiter may destroy this promise as soon as the result is visible.
    const auto state = state_;
    if (!state->Claim()) return false;
    state->Publish(ThrownBy([&] { state->value.emplace(std::forward<Args>(args)...); }));
    return true;
  }

  // Takes an exception or a std::exception_ptr that is not null.
  template <typename E>
  bool SetError(E error) const {
    if constexpr (std::same_as<E, std::exception_ptr>) {
      return std::shared_ptr(state_)->Fail(std::move(error));
    } else {
      return SetError(std::make_exception_ptr(std::move(error)));
    }
  }

  // Completes with what `fn()` returns or throws. A Future<T> that it returns is followed.
  template <typename F>
  void SetWith(F&& fn) const {
    std::exception_ptr error = ThrownBy([&] {
      if constexpr (std::same_as<std::decay_t<std::invoke_result_t<F&>>, Future<T>>) {
        Follow(fn());
      } else {
        SetValue(internal::CallStored(fn));
      }
    });
    if (error) SetError(std::move(error));
  }

  // Completes as `source` does, when it does.
  void Follow(const Future<T>& source) const {
    source.OnReady([promise = *this](Future<T>& ready) {
      if (ready.error()) {
        promise.SetError(ready.error());
      } else {
        promise.SetWith([&] { return std::move(ready).Get(); });
      }
    });
  }

 private:
  std::shared_ptr<internal::FutureState<T>> state_ = std::make_shared<internal::FutureState<T>>();
};

template <typename T>
Future<std::decay_t<T>> MakeReadyFuture(T&& value) {
  const Promise<std::decay_t<T>> promise;
  promise.SetValue(std::forward<T>(value));
  return promise.future();
}

}  // namespace cleave
