// What every pool of independent tasks offers. All methods may be called from any thread.
#pragma once

#include <stdexcept>
#include <stop_token>
#include <utility>
#include <vector>

#include "cleave/base/time.h"
#include "cleave/executor/submitted_task.h"
#include "cleave/executor/task.h"
#include "cleave/future/future.h"

namespace cleave {

class Executor {
 public:
  Executor() = default;
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;
  // An executor's destructor calls Shutdown and waits, so one of its own tasks must not run it.
  virtual ~Executor() = default;

  // Has `task` run, or throws Rejected. False if the rejection policy discarded it instead.
  virtual bool Execute(Task task) = 0;

  // Executes `fn()`, or `fn(stop)` if it takes a std::stop_token, and returns its future. The token
  // is stopped by Future::Cancel and by ShutdownNow. If the task is dropped unrun, by a policy or
  // by whoever was handed it back, the future fails with Discarded.
  template <typename F>
  Future<SubmitResult<F>> Submit(F fn) {
    auto [task, future] = Package(std::move(fn));
    Execute(std::move(task));
    return future;
  }

  // The task that Submit would execute, and its future.
  template <typename F>
  std::pair<Task, Future<SubmitResult<F>>> Package(F fn) const {
    Promise<SubmitResult<F>> promise;
    Future future = promise.future();
    return {internal::SubmittedTask<F>(std::move(fn), std::move(promise), stop_),
            std::move(future)};
  }

  // Refuses new tasks and finishes those already admitted. Does not wait.
  virtual void Shutdown() = 0;

  // Refuses new tasks, asks running ones to stop, and returns those that had not started.
  virtual std::vector<Task> ShutdownNow() = 0;

  // Waits for a shutdown and for the last task to end. False if `timeout` passes first.
  virtual bool AwaitTermination(Duration timeout = kForever) = 0;

  // Stopped by ShutdownNow.
  std::stop_token stop_token() const { return stop_.get_token(); }

 protected:
  static void RequireTask(const Task& task) {
    if (!task) throw std::invalid_argument("an empty Task cannot be executed");
  }

  std::stop_source stop_;
};

}  // namespace cleave
