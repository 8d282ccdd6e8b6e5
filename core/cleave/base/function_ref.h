// A reference to a callable. It owns nothing, so the callable must outlive every call.
#pragma once

#include <memory>
#include <type_traits>
#include <utility>

namespace cleave {

template <typename Signature>
class FunctionRef;

template <typename R, typename... Args>
class FunctionRef<R(Args...)> {
 public:
  template <typename F>
    requires(!std::is_same_v<std::remove_cvref_t<F>, FunctionRef> &&
             std::is_invocable_r_v<R, F&, Args...>)
  FunctionRef(F&& fn) noexcept {  // NOLINT(bugprone-forwarding-reference-overload): constrained.
    using Callable = std::remove_reference_t<F>;
    if constexpr (std::is_function_v<Callable>) {
      target_ = reinterpret_cast<void*>(&fn);
    } else {
      target_ = const_cast<void*>(static_cast<const void*>(std::addressof(fn)));
    }
    call_ = [](void* target, Args... args) -> R {
      return static_cast<R>((*reinterpret_cast<Callable*>(target))(std::forward<Args>(args)...));
    };
  }

  R operator()(Args... args) const { return call_(target_, std::forward<Args>(args)...); }

 private:
  void* target_;
  R (*call_)(void*, Args...);
};

}  // namespace cleave
