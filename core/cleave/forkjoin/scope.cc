#include "cleave/forkjoin/scope.h"

#include <stdexcept>

#include "cleave/forkjoin/worker.h"

namespace cleave {

using internal::Child;

void internal::RunScope(Context& context, FunctionRef<void(Scope&)> body) {
  Worker& worker = Worker::Of(context);
  worker.CheckMayFork();
  Scope scope(worker);
  try {
    body(scope);
  } catch (...) {
    worker.Fail(scope.group_);
  }
  scope.AwaitAll();
  if (scope.group_.aborted.load()) std::rethrow_exception(worker.Conclude(scope.group_));
}

Scope::Scope(internal::Worker& worker) : worker_(worker), group_(worker.group()) {
  worker_.set_group(&group_);
}

Scope::~Scope() {
  worker_.set_group(group_.parent);
  while (newest_ != nullptr) std::exchange(newest_, newest_->older)->~Child();
}

// Anyone else would push to, or pop from, the wrong place in the deque.
void Scope::CheckCaller() const {
  if (pthread_equal(thread_, pthread_self()) == 0 || in_child_ || worker_.group() != &group_) {
    throw std::logic_error("a Scope was used outside its own body; open another with WithScope");
  }
}

void Scope::CheckMayFork() {
  CheckCaller();
  ThrowIfFailed();
  worker_.CheckMayFork();
}

void Scope::Start(Child& child) {
  child.frame.group = &group_;
  child.frame.job = worker_.job();
  child.frame.owner = &worker_;
  child.older = std::exchange(newest_, &child);
  child.offered = worker_.Offer(child.frame);
  if (!child.offered) return RunHere(child);
  child.older_offered = std::exchange(newest_offered_, &child);
}

void Scope::RunHere(Child& child) {
  in_child_ = true;
  worker_.Run(child.frame);
  in_child_ = false;
  child.frame.done.store(true, std::memory_order_relaxed);
}

void Scope::Await(Child& child) {
  while (child.offered) {
    Child& top = *std::exchange(newest_offered_, newest_offered_->older_offered);
    top.offered = false;
    if (worker_.deque().Pop()) RunHere(top);
  }
  worker_.Await(child.frame);
}

void Scope::AwaitAll() {
  for (Child* child = newest_; child != newest_awaited_; child = child->older) Await(*child);
  newest_awaited_ = newest_;
}

void Scope::ThrowIfFailed() {
  if (!group_.aborted.load()) return;
  AwaitAll();
  if (group_.error) std::rethrow_exception(group_.error);
  throw Cancelled();
}

void Scope::Join(Child& child) {
  CheckCaller();
  Await(child);
  ThrowIfFailed();
}

void Scope::JoinAll() {
  CheckCaller();
  AwaitAll();
  ThrowIfFailed();
}

}  // namespace cleave
