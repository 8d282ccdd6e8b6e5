// Matches idle threads with forks. Callable from any thread.
//
// Seats. A caller of Invoke always takes a seat, and a pool thread holds one unless it is asleep
// with no task. A pool thread is woken only into a free seat, and between tasks gives its seat up
// if more than `parallelism` are taken. A joiner keeps its seat while it waits.
//
// No wake-up is lost, although a fork runs no fence:
//  - A thread about to sleep joins its idle set, asks every worker for work, runs the heavy fence,
//    and looks at the deques once more. A fork pushes, then reads the request. So either the
//    sleeper sees the fork or the fork sees the request.
//  - A worker that sees a request clears it, and wakes a sleeper unless someone is searching. That
//    searcher now answers for all later forks: it either goes to sleep, as above, or stops
//    searching, and the last one to stop wakes another.
//  - A wake-up refused for want of a seat sets `starved_`, for whoever frees a seat to make good.
// tests/core/models/parking.pml checks this exhaustively.
#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <stop_token>
#include <vector>

#include "cleave/base/busy_clock.h"
#include "cleave/base/thread.h"
#include "cleave/forkjoin/fork_join_pool.h"
#include "cleave/forkjoin/worker.h"

namespace cleave::internal {

class Scheduler {
 public:
  explicit Scheduler(ForkJoinOptions options);
  ~Scheduler();

  void Invoke(Body body, const std::stop_token& stop);
  void SetParallelism(size_t parallelism);
  size_t parallelism() const { return parallelism_.load(); }
  ForkJoinStats Stats() const;

  // Sees to it that some thread will look at the forks of `job`.
  void WakeHelper(Job& job);
  // Runs forks of the worker's own job, or sleeps, until `done`.
  void HelpUntil(Worker& worker, const std::atomic<bool>& done);
  // Cancels every task in or under `group`.
  void Abort(Job& job, Group& group);
  // Lends the worker's seat to another thread while `wait` runs.
  void Block(Worker& worker, FunctionRef<void()> wait);

 private:
  // A node of a list that only grows, so that it can be walked without a lock.
  struct Member {
    Member(Scheduler& scheduler, AsymmetricFence& fence) : worker(scheduler, fence) {}

    Worker worker;
    Member* next = nullptr;
    std::atomic<bool> claimed{true};
    BusyClock busy;  // Of a pool thread only.
  };

  Member& ClaimMember();
  void StartThreads(size_t count);
  void StopThreads();
  void ThreadMain(Member& member);
  void SleepUntilNeeded(Worker& worker);

  Frame* Search(Worker& thief, const Job* job, FunctionRef<bool()> give_up);
  bool WorkRemainsAfterAsking(const Job* job);
  void WakeFreeWorker();
  void ReleaseSeat();
  bool HasFreeSeat() const { return seats_taken_.load() < parallelism_.load(); }

  const ForkJoinOptions options_;
  AsymmetricFence fence_;
  std::atomic<Member*> members_{nullptr};
  std::atomic<size_t> parallelism_{0};
  std::atomic<bool> stopping_{false};

  alignas(kCacheLine) std::atomic<size_t> seats_taken_{0};
  std::atomic<bool> starved_{false};

  alignas(kCacheLine) IdleSet free_workers_;
  std::atomic<uint64_t> wakeups_{0};
  std::atomic<size_t> thread_count_{0};

  std::mutex threads_mutex_;
  std::vector<Thread> threads_;
  size_t blocked_ = 0;
};

}  // namespace cleave::internal
