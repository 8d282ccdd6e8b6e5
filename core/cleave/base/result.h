// Lets generic code treat a function that returns nothing like any other.
#pragma once

#include <type_traits>
#include <utility>

namespace cleave {

// What stands for void inside a pair or a container.
struct Unit {
  friend bool operator==(Unit, Unit) = default;
};

namespace internal {

template <typename T>
using Stored = std::conditional_t<std::is_void_v<T>, Unit, std::decay_t<T>>;

template <typename F, typename... Args>
using StoredResult = Stored<std::invoke_result_t<F&, Args...>>;

template <typename F, typename... Args>
[[gnu::always_inline]] inline StoredResult<F, Args...> CallStored(F& fn, Args&&... args) {
  if constexpr (std::is_void_v<std::invoke_result_t<F&, Args...>>) {
    fn(std::forward<Args>(args)...);
    return {};
  } else {
    return fn(std::forward<Args>(args)...);
  }
}

}  // namespace internal
}  // namespace cleave
