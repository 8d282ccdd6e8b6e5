#include "server/pools/task_group.h"

#include <utility>

#include "cleave/base/errors.h"

namespace cleave {

void TaskGroup::Spawn(std::function<void()> task) {
  std::unique_lock lock(mutex_);
  if (error_) return;
  tasks_.push_back(std::move(task));
  const bool wants_help = helpers_ + 1 < pool_.Reach() && helpers_ < tasks_.size() + running_;
  if (wants_help) ++helpers_;
  lock.unlock();
  owner_.Unpark();
  if (wants_help) pool_.Continue([self = shared_from_this()] { self->Help(); });
}

std::exception_ptr TaskGroup::Await() {
  std::unique_lock lock(mutex_);
  while (!tasks_.empty() || running_ > 0) {
    if (!tasks_.empty()) {
      RunNext(lock);
      continue;
    }
    lock.unlock();
    owner_.Park();
    lock.lock();
  }
  return std::exchange(error_, nullptr);
}

void TaskGroup::Abandon() {
  {
    const std::lock_guard lock(mutex_);
    error_ = std::make_exception_ptr(Cancelled());
    tasks_.clear();
  }
  Await();
}

void TaskGroup::Help() {
  std::unique_lock lock(mutex_);
  while (!tasks_.empty()) {
    pool_.CountSteal();
    RunNext(lock);
    if (!tasks_.empty() && pool_.ShouldGiveWay()) {
      lock.unlock();
      pool_.Continue([self = shared_from_this()] { self->Help(); });
      return;
    }
  }
  --helpers_;
}

void TaskGroup::RunNext(std::unique_lock<std::mutex>& lock) {
  std::function<void()> task = std::move(tasks_.front());
  tasks_.pop_front();
  ++running_;
  lock.unlock();
  std::exception_ptr error = ThrownBy(task);
  // What the task captured may refer to the owner's frame, which can end once running_ is 0.
  task = nullptr;
  lock.lock();
  if (error && !error_) {
    error_ = std::move(error);
    tasks_.clear();
  }
  if (--running_ == 0) owner_.Unpark();
}

}  // namespace cleave
