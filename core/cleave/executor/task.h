// A function that an executor runs once. Like std::function, but it can hold what cannot be copied.
#pragma once

#include <cstddef>
#include <cstring>
#include <new>
#include <type_traits>
#include <utility>

namespace cleave {

class Task {
 public:
  // A function of up to this size, whose move cannot throw, is held without allocating.
  static constexpr size_t kInlineSize = 3 * sizeof(void*);

  Task() = default;

  template <typename F, typename Held = std::decay_t<F>>
    requires(!std::is_same_v<Held, Task> && std::is_invocable_v<Held&>)
  Task(F&& fn) : ops_(&kOps<Held>) {  // NOLINT(bugprone-forwarding-reference-overload)
    if constexpr (kFits<Held>) {
      new (buffer_) Held(std::forward<F>(fn));
    } else {
      new (buffer_) Held*(new Held(std::forward<F>(fn)));
    }
  }

  Task(Task&& other) noexcept { TakeFrom(other); }

  Task& operator=(Task&& other) noexcept {
    if (this != &other) {
      Destroy();
      TakeFrom(other);
    }
    return *this;
  }

  ~Task() { Destroy(); }

  // False if made empty or moved from.
  explicit operator bool() const { return ops_ != nullptr; }

  void operator()() { ops_->call(buffer_); }

  // The function held, if it is a T.
  template <typename T>
  T* target() {
    return ops_ == &kOps<T> ? &Get<T>(buffer_) : nullptr;
  }

  template <typename T>
  const T* target() const {
    return const_cast<Task*>(this)->target<T>();
  }

 private:
  struct Ops {
    void (*call)(void* buffer);
    void (*relocate)(void* from, void* to);  // Null if copying the bytes will do.
    void (*destroy)(void* buffer);           // Null if there is nothing to do.
  };

  template <typename T>
  static constexpr bool kFits = sizeof(T) <= kInlineSize && alignof(T) <= alignof(void*) &&
                                std::is_nothrow_move_constructible_v<T>;

  template <typename T>
  static T& Get(void* buffer) {
    if constexpr (kFits<T>) {
      return *std::launder(static_cast<T*>(buffer));
    } else {
      return **std::launder(static_cast<T**>(buffer));
    }
  }

  template <typename T>
  static constexpr Ops MakeOps() {
    Ops ops{.call = [](void* buffer) { static_cast<void>(Get<T>(buffer)()); },
            .relocate = nullptr,
            .destroy = nullptr};
    if constexpr (!kFits<T>) {
      ops.destroy = [](void* buffer) { delete &Get<T>(buffer); };
    } else if constexpr (!std::is_trivially_copyable_v<T>) {
      ops.destroy = [](void* buffer) { Get<T>(buffer).~T(); };
      ops.relocate = [](void* from, void* to) {
        new (to) T(std::move(Get<T>(from)));
        Get<T>(from).~T();
      };
    }
    return ops;
  }

  template <typename T>
  static constexpr Ops kOps = MakeOps<T>();

  void TakeFrom(Task& other) {
    ops_ = std::exchange(other.ops_, nullptr);
    if (ops_ != nullptr && ops_->relocate != nullptr) {
      ops_->relocate(other.buffer_, buffer_);
    } else {
      std::memcpy(buffer_, other.buffer_, kInlineSize);
    }
  }

  void Destroy() {
    if (ops_ != nullptr && ops_->destroy != nullptr) ops_->destroy(buffer_);
  }

  alignas(void*) std::byte buffer_[kInlineSize]{};
  const Ops* ops_ = nullptr;
};

}  // namespace cleave
