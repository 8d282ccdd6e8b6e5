#include "cleave/base/timer.h"

namespace cleave {

Timer::Timer(std::string thread_name)
    : thread_({.name = std::move(thread_name)}, [this] { Run(); }) {}

Timer::Ticket Timer::At(Deadline due, std::function<void()> action) {
  const std::lock_guard lock(mutex_);
  const Ticket ticket(due, ++issued_);
  if (stopped_) return ticket;
  actions_.emplace(ticket, std::move(action));
  if (due < sleeps_until_) {
    sleeps_until_ = due;
    parker_.Unpark();
  }
  return ticket;
}

void Timer::Cancel(const Ticket& ticket) {
  // Declared before the lock, so that what the action holds is released outside it.
  decltype(actions_)::node_type cancelled;
  const std::lock_guard lock(mutex_);
  cancelled = actions_.extract(ticket);
}

void Timer::Stop() {
  decltype(actions_) dropped;
  {
    const std::lock_guard lock(mutex_);
    stopped_ = true;
    dropped.swap(actions_);
  }
  parker_.Unpark();
  thread_.Join();
}

void Timer::Run() {
  for (;;) {
    std::unique_lock lock(mutex_);
    if (stopped_) return;
    const Deadline next = actions_.empty() ? kNever : actions_.begin()->first.first;
    if (next <= Clock::now()) {
      const auto due = actions_.extract(actions_.begin());
      lock.unlock();
      due.mapped()();
    } else {
      sleeps_until_ = next;
      lock.unlock();
      parker_.Park(next);
    }
  }
}

}  // namespace cleave
