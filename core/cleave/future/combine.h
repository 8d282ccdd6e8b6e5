// Futures made from several others. None of these cancels its inputs.
#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <stdexcept>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "cleave/future/future.h"

namespace cleave {
namespace internal {

// Succeeds once it has watched `count` futures succeed, and fails with the first that fails.
class AllSucceed {
 public:
  explicit AllSucceed(size_t count) : left_(std::make_shared<std::atomic<size_t>>(count)) {
    if (count == 0) promise_.SetValue();
  }

  template <typename T>
  void Watch(const Future<T>& input) const {
    input.OnReady([left = left_, promise = promise_](const Future<T>& ready) {
      if (ready.error()) {
        promise.SetError(ready.error());
      } else if (left->fetch_sub(1) == 1) {
        promise.SetValue();
      }
    });
  }

  Future<void> future() const { return promise_.future(); }

 private:
  std::shared_ptr<std::atomic<size_t>> left_;
  Promise<void> promise_;
};

// A copy of a ready future's value, or the value itself if it cannot be copied.
template <typename T>
Stored<T> ValueOf(Future<T> future) {
  const auto get = [&] { return std::move(future).Get(); };
  return CallStored(get);
}

}  // namespace internal

// Every value, in the order of `inputs`, or the first error as soon as it happens. Gives a
// Future<std::vector<T>>, or a Future<void>.
template <typename T>
auto WhenAll(const std::vector<Future<T>>& inputs) {
  const internal::AllSucceed all(inputs.size());
  for (const Future<T>& input : inputs) all.Watch(input);
  if constexpr (std::is_void_v<T>) {
    return all.future();
  } else {
    return all.future().Then([inputs = inputs] {
      std::vector<T> values;
      values.reserve(inputs.size());
      for (const Future<T>& input : inputs) values.push_back(internal::ValueOf(input));
      return values;
    });
  }
}

// The same for futures of different types. Unit stands for void.
template <typename... T>
Future<std::tuple<internal::Stored<T>...>> WhenAll(const Future<T>&... inputs) {
  const internal::AllSucceed all(sizeof...(T));
  (all.Watch(inputs), ...);
  return all.future().Then(
      [inputs...] { return std::tuple<internal::Stored<T>...>(internal::ValueOf(inputs)...); });
}

// The future of `fn(a's value, b's value)`.
template <typename A, typename B, typename F>
auto Combine(const Future<A>& a, const Future<B>& b, F fn) {
  return WhenAll(a, b).Handle(
      [fn = std::move(fn)](auto& both) mutable { return std::apply(fn, both.Take()); });
}

// The index of the first of `inputs` to complete, with a value or an error. Throws
// std::invalid_argument if there are none.
template <typename T>
Future<size_t> WhenAny(const std::vector<Future<T>>& inputs) {
  if (inputs.empty()) throw std::invalid_argument("WhenAny needs at least one future");
  const Promise<size_t> first;
  for (size_t i = 0; i < inputs.size(); ++i) {
    inputs[i].OnReady([first, i](const Future<T>&) { first.SetValue(i); });
  }
  return first.future();
}

}  // namespace cleave
