// Fork and join of any number of children. Call from inside a task, with that task's Context.
//
//   WithScope(context, [&](Scope& scope) {
//     for (Node& child : node.children) scope.Fork([&](Context& c) { Visit(c, child); });
//   });
//
// A Scope and its handles are for the body that was given it: not for its children, nor for a Join
// or another scope inside that body. Every fork is recorded, so Join is the cheaper way to split in
// two.
#pragma once

#include <pthread.h>

#include <array>
#include <cstddef>
#include <memory_resource>
#include <optional>
#include <type_traits>
#include <utility>

#include "cleave/base/function_ref.h"
#include "cleave/base/result.h"
#include "cleave/forkjoin/frame.h"
#include "cleave/forkjoin/join.h"

namespace cleave {

class Scope;

namespace internal {

struct Child {
  explicit Child(Body body)
      : frame{.body = body, .group = nullptr, .job = nullptr, .owner = nullptr} {}
  virtual ~Child() = default;

  Frame frame;
  Child* older = nullptr;          // The scope's previous child.
  Child* older_offered = nullptr;  // The child below this one in the deque.
  bool offered = false;            // Pushed, and not yet popped.
};

template <typename F>
struct ChildOf final : Child {
  explicit ChildOf(F function) : Child(Body(*this)), fn(std::move(function)) {}
  void operator()(Context& context) { result.emplace(CallStored(fn, context)); }

  F fn;
  std::optional<StoredResult<F, Context&>> result;
};

void RunScope(Context& context, FunctionRef<void(Scope&)> body);

}  // namespace internal

// A child of a Scope. Valid until the scope ends.
template <typename T>
class Forked {
 public:
  // Waits for the child and returns a reference to its result. If any child has failed, waits for
  // them all and throws the first error.
  std::add_lvalue_reference_t<T> Join() const;

 private:
  friend class Scope;
  using Slot = std::optional<internal::Stored<T>>;

  Forked(Scope& scope, internal::Child& child, Slot& result)
      : scope_(&scope), child_(&child), result_(&result) {}

  Scope* scope_;
  internal::Child* child_;
  Slot* result_;
};

class Scope {
 public:
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;

  // Offers `fn(context)` to idle workers; failing that, it runs here by the time it is joined. What
  // it refers to must outlive the call of WithScope, unless the body cannot end before joining it.
  // Throws like Forked::Join, and like the two-way Join.
  template <typename F>
  Forked<TaskResult<F>> Fork(F fn) {
    CheckMayFork();
    auto* const child =
        std::pmr::polymorphic_allocator<>(&arena_).new_object<internal::ChildOf<F>>(std::move(fn));
    Start(*child);
    return {*this, *child, child->result};
  }

  // Waits for every child so far, and throws the first error.
  void JoinAll();

 private:
  template <typename T>
  friend class Forked;
  friend void internal::RunScope(Context& context, FunctionRef<void(Scope&)> body);

  explicit Scope(internal::Worker& worker);
  ~Scope();

  void CheckCaller() const;
  void CheckMayFork();
  void Start(internal::Child& child);
  void RunHere(internal::Child& child);
  void Join(internal::Child& child);
  void Await(internal::Child& child);
  void AwaitAll();
  void ThrowIfFailed();

  internal::Worker& worker_;
  const pthread_t thread_ = pthread_self();
  internal::Group group_;
  bool in_child_ = false;
  internal::Child* newest_ = nullptr;
  internal::Child* newest_offered_ = nullptr;
  internal::Child* newest_awaited_ = nullptr;  // It and all older children have finished.

  std::array<std::byte, 512> buffer_;  // A few children need no allocation.
  std::pmr::monotonic_buffer_resource arena_{buffer_.data(), buffer_.size()};
};

template <typename T>
std::add_lvalue_reference_t<T> Forked<T>::Join() const {
  scope_->Join(*child_);
  if constexpr (!std::is_void_v<T>) return **result_;
}

// Returns `body(scope)`, once every child that it forked has finished. If the body or a child
// throws, the rest are cancelled and waited for, and the first error other than Cancelled is
// rethrown.
template <typename F>
std::decay_t<std::invoke_result_t<F&, Scope&>> WithScope(Context& context, F&& body) {
  std::optional<internal::StoredResult<F, Scope&>> result;
  internal::RunScope(context,
                     [&](Scope& scope) { result.emplace(internal::CallStored(body, scope)); });
  return static_cast<std::decay_t<std::invoke_result_t<F&, Scope&>>>(std::move(*result));
}

}  // namespace cleave
