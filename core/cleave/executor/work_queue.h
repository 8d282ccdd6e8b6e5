// Everything that a thread pool has admitted and not finished: queued tasks, continuations, and a
// count of the running.
//
// It has two locks, so that submitters and the pool's threads stay out of each other's way. The
// pool's own mutex guards the tail; the mutex in here, which is taken second, guards the rest.
// Whoever holds both sees an exact state, and everything but the common push takes both.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <vector>

#include "cleave/base/function_ref.h"
#include "cleave/base/hardware.h"
#include "cleave/base/mutex.h"
#include "cleave/executor/options.h"
#include "cleave/executor/ranked_tasks.h"
#include "cleave/executor/task.h"
#include "cleave/executor/task_ring.h"

namespace cleave::internal {

class WorkQueue {
 public:
  // Tasks that idle threads are on their way to are counted as active.
  struct Counts {
    size_t queued;
    size_t active;
    uint64_t completed;
  };

  explicit WorkQueue(QueueType type) : type_(type) {}

  // For the holder of the pool's mutex. `threads` is how many threads may take work.

  // Queues `task` unless more than `capacity` would then be left waiting for a thread.
  bool TryPush(Task& task, int priority, size_t capacity, size_t threads) {
    return (type_ != QueueType::kPriority && ring_.TryPush(task, capacity)) ||
           TryPushExactly(task, priority, capacity, threads);
  }
  void PushContinuation(Task& task);
  // For a task that bypasses the queue.
  void CountRunning(int change);

  Task EvictOldest(size_t threads);
  Task RemoveFirst(FunctionRef<bool(const Task&)> matches);
  std::vector<Task> RemoveAll(FunctionRef<bool(const Task&)> matches);
  void Visit(FunctionRef<bool(const Task&)> visit);
  std::vector<Task> Drain();
  // While it is held, nothing can be taken.
  void Hold(bool held);
  void ReleaseMemory();
  Counts Count(size_t threads);

  // For the pool's threads.

  Task Take();
  // Ends the caller's task. Gives it the next if it `wants_more`, unless it had to wait for the
  // lock: then there may be too many takers, and it should look before it joins them again.
  Task Finish(bool wants_more);

  // For any thread. Without the locks, these are hints.

  bool held() const { return held_.load(std::memory_order_relaxed); }
  size_t waiting() const { return ring_.size() + others_.load(std::memory_order_relaxed); }
  size_t running() const { return running_.load(std::memory_order_relaxed); }
  uint64_t completed() const { return completed_.load(std::memory_order_relaxed); }
  bool CanTake() const { return waiting() > 0 && !held(); }

  // Calls `admit` until it returns true, sleeping between calls until there may be more room.
  // False if the deadline comes first.
  bool AwaitRoom(FunctionRef<bool()> admit, Deadline deadline);
  void AnnounceRoom();

 private:
  bool TryPushExactly(Task& task, int priority, size_t capacity, size_t threads);

  // These need mutex_.
  size_t Queued() const { return waiting() - continuations_.size(); }
  size_t IdleThreads(size_t threads) const;
  Task Next();
  Task PopQueued();
  Task PopContinuation();
  void WakeSubmitters();

  const QueueType type_;
  TaskRing ring_;

  // The atomics are written only under the mutex.
  alignas(kCacheLine) Mutex mutex_;
  std::atomic<size_t> running_{0};
  std::atomic<uint64_t> completed_{0};
  std::atomic<size_t> others_{0};  // How many wait in `ranked_` and `continuations_`.
  std::atomic<bool> held_{false};
  bool continuations_turn_ = false;
  std::atomic<uint32_t> room_{0};  // Odd while a submitter waits for it to change.
  RankedTasks ranked_;
  std::deque<Task> continuations_;
};

}  // namespace cleave::internal
