// A fixed set of threads with an unbounded first-in, first-out queue each, for tasks that submit
// further tasks and do not wait for them. A task submitted by one of the threads joins that
// thread's queue, and a thread whose queue is empty takes the oldest of another's. Every method may
// be called from any thread, by many at once.
//
// A submitter pushes and then wakes a sleeper, unless someone is searching. A searcher lies down
// and then looks at every queue once more, and the last to find a task wakes another.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <string>
#include <vector>

#include "cleave/base/futex.h"
#include "cleave/base/hardware.h"
#include "cleave/base/idle_set.h"
#include "cleave/base/mutex.h"
#include "cleave/base/thread.h"
#include "cleave/executor/executor.h"
#include "cleave/executor/options.h"

namespace cleave {

struct WorkStealingOptions {
  std::string name = "stealing";
  size_t threads = 0;  // 0 means UsableCpus().
  size_t stack_size = kDefaultStackSize;
  ThreadFactory thread_factory;
  ExecutorHooks hooks;
};

class WorkStealingExecutor final : public Executor {
 public:
  // Throws std::system_error if a thread cannot be started.
  explicit WorkStealingExecutor(WorkStealingOptions options = {});
  ~WorkStealingExecutor() override;

  bool Execute(Task task) override;
  void Shutdown() override;
  std::vector<Task> ShutdownNow() override;
  bool AwaitTermination(Duration timeout = kForever) override;

 private:
  struct alignas(internal::kCacheLine) Lane {
    internal::Mutex mutex;
    std::deque<Task> tasks;
    internal::Sleeper sleeper;
  };

  void Main(size_t lane);
  Task Find(size_t own_lane);
  Task AwaitTask(size_t lane);
  void WakeSearcher();
  void Release(size_t tasks);
  void Terminate();

  const WorkStealingOptions options_;
  std::vector<Lane> lanes_;
  std::atomic<size_t> next_lane_{0};
  // Twice the number of unfinished tasks, plus one until a shutdown. It reaches zero only once.
  std::atomic<uint64_t> holds_{1};
  internal::IdleSet idle_;
  Event terminated_;
  std::vector<Thread> threads_;
};

}  // namespace cleave
