// A pool of threads behind one queue. Every method may be called from any thread, by many at once.
//
// A task is admitted by the first of these that applies:
//  1. Below `core_threads`, a new thread runs it.
//  2. If a thread is idle or the queue has room, it is queued.
//  3. Below `max_threads`, a new thread runs it.
// A step whose thread cannot be created is passed over. Every admitted task runs exactly once,
// unless it is handed back by ShutdownNow, EvictOldest or RemoveFirst.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "cleave/base/function_ref.h"
#include "cleave/executor/crew.h"
#include "cleave/executor/executor.h"
#include "cleave/executor/options.h"
#include "cleave/executor/task.h"

namespace cleave {

// One instant of a pool. A task that an idle thread is on its way to counts as active, not queued.
struct ExecutorStats {
  size_t threads = 0;
  size_t active_threads = 0;
  size_t core_threads = 0;
  size_t max_threads = 0;
  size_t queued = 0;
  size_t queue_capacity = 0;  // 0 for a synchronous queue.
  uint64_t completed = 0;     // On the pool's threads, continuations included.
  uint64_t rejected = 0;      // Tasks that Execute refused, dropped or ran on the caller.
  bool paused = false;
};

class ThreadPoolExecutor final : public Executor {
 public:
  // `backlog` fills the queue, and waits there until something starts a thread. Throws
  // std::invalid_argument, or std::system_error if a thread cannot be prestarted.
  explicit ThreadPoolExecutor(ExecutorOptions options = {}, std::vector<Task> backlog = {});
  ~ThreadPoolExecutor() override;

  // Admits `task` or applies the rejection policy. After a shutdown, every policy but kDiscard
  // throws Rejected. Only a priority queue heeds `priority`.
  bool Execute(Task task, int priority);
  bool Execute(Task task) override { return Execute(std::move(task), 0); }

  using Executor::Submit;
  template <typename F>
  Future<SubmitResult<F>> Submit(F fn, int priority) {
    auto [task, future] = Package(std::move(fn));
    Execute(std::move(task), priority);
    return future;
  }

  // Either kind of shutdown ends a pause.
  void Shutdown() override;
  std::vector<Task> ShutdownNow() override;
  bool AwaitTermination(Duration timeout = kForever) override;

  // Start one, or all, of the missing core threads and return how many that was. They throw
  // std::system_error if a thread cannot be created.
  size_t PrestartCoreThread();
  size_t PrestartCoreThreads();

  // A paused pool queues tasks up to its capacity and starts none. Running tasks go on.
  void Pause();
  void Resume();

  // Changes, in one step, the thread counts and their time-outs, the queue's capacity and the
  // policy. Threads above a lower maximum finish their tasks first, and a lower capacity drops
  // nothing. Throws std::invalid_argument, changing nothing, if `options` are invalid or name
  // another queue type.
  void Reconfigure(const ExecutorOptions& options);

  ExecutorStats Stats() const;
  // The time that its threads have spent on tasks, running ones included. It visits every thread.
  Duration BusyTime() const;

  // The rest is for callers that have an admission policy of their own. Their callbacks run under
  // the pool's lock, so must be quick and must not call the pool.

  // Admits `task` and leaves it empty, or returns false and leaves it as it was.
  bool TryExecute(Task& task, int priority = 0);
  // The same for each in turn, under one lock, until one is not admitted. Returns how many were.
  size_t TryExecuteAll(std::span<Task> tasks, int priority = 0);

  // Wakes a thread for tasks that another is about to admit, and spares that one the system call.
  void ExpectTasks();

  // Removes the oldest queued task; from a priority queue, the oldest of the least urgent. Spares
  // those that idle threads are on their way to. Empty if there is none.
  Task EvictOldest();

  // Removes the oldest queued task that `matches`. Empty if there is none.
  Task RemoveFirst(FunctionRef<bool(const Task&)> matches);

  // Removes all that match, in one pass, and returns them in no set order. `matches` must not
  // throw.
  std::vector<Task> RemoveAll(FunctionRef<bool(const Task&)> matches);

  // Shows `visit` the queued tasks, oldest first, until it returns false.
  void VisitQueued(FunctionRef<bool(const Task&)> visit) const;

  // Runs more of some work that was already admitted. It is never refused and takes no place in the
  // queue; continuations and queued tasks take turns, unless over 256 continuations wait. It starts
  // a thread below `core_threads` or, if none is idle, below `max_threads`. If the pool has no
  // thread and can get none, having terminated for instance, the caller runs it.
  void Continue(Task task);

  // Whether a long task ought to give up its thread and Continue: other work waits for one, or the
  // pool is paused or has more threads than it should. Takes no lock.
  bool HasWaitingWork() const;

  // Whether a thread that ended its task now would find another. Takes no lock.
  bool HasQueuedTasks() const { return queue_.CanTake(); }

 private:
  bool Reject(Task& task, int priority);
  // Shuts down, and returns the unstarted tasks if it is to `abandon` them.
  std::vector<Task> Close(bool abandon);
  size_t Prestart(size_t at_most);

  // These need the crew's mutex.
  bool Admit(Task& task, int priority, internal::Wakeup& wakeup);
  size_t capacity() const;
  [[noreturn]] void ThrowRejected() const;

  ExecutorOptions options_;  // Guarded by the crew's mutex, but for the name and the hooks.
  mutable internal::WorkQueue queue_;
  mutable internal::Crew crew_;
  uint64_t rejected_ = 0;  // Guarded by the crew's mutex.
};

}  // namespace cleave
