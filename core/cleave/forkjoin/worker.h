// A thread's place in a pool: its deque and what it is running. Each pool thread has one for life,
// and a caller of Invoke borrows one. Workers live as long as the pool, so a pointer to one is
// always safe to follow.
#pragma once

#include <atomic>
#include <cstdint>

#include "cleave/base/futex.h"
#include "cleave/base/idle_set.h"
#include "cleave/base/time.h"
#include "cleave/forkjoin/context.h"
#include "cleave/forkjoin/deque.h"
#include "cleave/forkjoin/frame.h"
#include "cleave/forkjoin/pace.h"

namespace cleave::internal {

class Scheduler;

// One call of Invoke. It lives on the caller's stack.
struct Job {
  Group root{nullptr};
  // While this is zero, which it nearly always is, no task need look at its groups.
  std::atomic<uint32_t> aborted_groups{0};
  alignas(kCacheLine) IdleSet joiners;
};

class alignas(kCacheLine) Worker final : public Context {
 public:
  Worker(Scheduler& scheduler, AsymmetricFence& fence) : scheduler_(scheduler), deque_(fence) {}

  static Worker& Of(Context& context) { return static_cast<Worker&>(context); }
  static const Worker& Of(const Context& context) { return static_cast<const Worker&>(context); }

  // For the thread that holds the worker.

  void AdoptCurrentStack();
  void RunRoot(Job& job, Body body);
  void RunStolen(Frame& frame);
  void Join(Site site, Body a, Body b);

  // Throws unless the running task may fork.
  void CheckMayFork() const;
  // Offers `frame` to thieves. False if the deque is full.
  bool Offer(Frame& frame);
  // Runs `frame` here, leaving any failure in its group.
  void Run(Frame& frame);
  // Returns once the thief of `frame` has finished it, helping the same job meanwhile.
  void Await(const Frame& frame);
  // Cancels the rest of `group` on account of the exception being handled.
  void Fail(Group& group);
  // Ends an aborted group whose tasks have all finished, and returns what to throw.
  std::exception_ptr Conclude(Group& group);

  const Group* group() const { return group_; }
  void set_group(const Group* group) { group_ = group; }

  // For any thread.

  // Asks the worker to publish its forks, and wake a sleeper, when it next forks. Returns how long
  // an earlier request has gone unanswered.
  Duration AskForWork(Deadline now);
  // Sends the worker's next Join through the scheduler.
  void Interrupt() { inline_site_.store(nullptr, std::memory_order_relaxed); }

  Scheduler& scheduler() const { return scheduler_; }
  Job* job() const { return job_.load(std::memory_order_relaxed); }
  Deque& deque() { return deque_; }
  Sleeper& sleeper() { return sleeper_; }
  uint64_t steals() const { return steals_.load(std::memory_order_relaxed); }

 private:
  class TaskScope;
  class ForkScope;

  static constexpr Deadline kNotAsked = kNever;

  void AnswerRequest();
  void RunSide(Body side);

  Scheduler& scheduler_;
  const Group* group_ = nullptr;  // The running task's.
  Pace* pace_ = nullptr;          // The innermost recursion's.
  uintptr_t help_floor_ = 0;      // A joiner whose stack is below this address only waits.

  alignas(kCacheLine) std::atomic<Deadline> asked_at_{Deadline{}};
  std::atomic<Job*> job_{nullptr};  // Other threads only compare it.
  std::atomic<uint64_t> steals_{0};
  Sleeper sleeper_;
  Deque deque_;
};

}  // namespace cleave::internal
