// Runs short functions at given times on a thread of its own, so that they run however busy any
// pool is. For any thread.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <utility>

#include "cleave/base/futex.h"
#include "cleave/base/thread.h"
#include "cleave/base/time.h"

namespace cleave {

class Timer {
 public:
  using Ticket = std::pair<Deadline, uint64_t>;

  explicit Timer(std::string thread_name);
  ~Timer() { Stop(); }

  // `action` must neither block nor throw.
  Ticket At(Deadline due, std::function<void()> action);
  Ticket After(Duration delay, std::function<void()> action) {
    return At(DeadlineAfter(delay), std::move(action));
  }
  // An action that has just come due may still run.
  void Cancel(const Ticket& ticket);
  // Waits for the action that is running, and drops all others, now and later.
  void Stop();

 private:
  void Run();

  Parker parker_;

  std::mutex mutex_;
  std::map<Ticket, std::function<void()>> actions_;
  uint64_t issued_ = 0;
  Deadline sleeps_until_ = kNever;
  bool stopped_ = false;

  Thread thread_;
};

}  // namespace cleave
