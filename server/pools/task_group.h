// Coarse tasks of one job that may block, spread over a pool's threads. The thread that awaits them
// runs them too, so they finish however busy the pool is. Spawn is for any thread.
#pragma once

#include <deque>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>

#include "cleave/base/futex.h"
#include "server/pools/pool.h"

namespace cleave {

class TaskGroup : public std::enable_shared_from_this<TaskGroup> {
 public:
  explicit TaskGroup(Pool& pool) : pool_(pool) {}

  // Tasks start in order. After one has thrown, no more start.
  void Spawn(std::function<void()> task);
  // Returns when no task is left, with the first exception if there was one.
  std::exception_ptr Await();
  // Drops the tasks that have not started, and waits for the rest.
  void Abandon();

 private:
  void Help();
  void RunNext(std::unique_lock<std::mutex>& lock);

  Pool& pool_;
  Parker owner_;

  std::mutex mutex_;
  std::deque<std::function<void()>> tasks_;
  size_t running_ = 0;
  // Calls of Help that the pool has been given and that have not ended.
  size_t helpers_ = 0;
  std::exception_ptr error_;
};

}  // namespace cleave
