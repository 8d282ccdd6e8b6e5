// What every pool of independent tasks offers. All methods may be called from any thread.
#pragma once

#include <stop_token>
#include <vector>

#include "cleave/base/time.h"
#include "cleave/executor/task.h"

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

  // Refuses new tasks and finishes those already admitted. Does not wait.
  virtual void Shutdown() = 0;

  // Refuses new tasks, asks running ones to stop, and returns those that had not started.
  virtual std::vector<Task> ShutdownNow() = 0;

  // Waits for a shutdown and for the last task to end. False if `timeout` passes first.
  virtual bool AwaitTermination(Duration timeout = kForever) = 0;

  // Stopped by ShutdownNow.
  std::stop_token stop_token() const { return stop_.get_token(); }

 protected:
  std::stop_source stop_;
};

}  // namespace cleave
