// A named pool: the executor that admits its jobs and, for a fork-join pool, the workers that steal
// from them. For any thread, but only one at a time may call Reconfigure.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>

#include "cleave/executor/thread_pool_executor.h"
#include "cleave/forkjoin/fork_join_pool.h"
#include "server/config/pool_config.h"

namespace cleave {

struct PoolLoad {
  size_t threads = 0;
  size_t active_threads = 0;
  Duration busy_time{};
  uint64_t steals = 0;
};

class Pool {
 public:
  explicit Pool(const PoolConfig& config);

  ThreadPoolExecutor& executor() { return executor_; }
  // Of a fork-join pool only.
  ForkJoinPool& fork_join() { return *fork_join_; }

  PoolConfig config() const;
  size_t capacity() const { return capacity_.load(std::memory_order_relaxed); }
  // How many threads one job may use.
  size_t width() const { return width_.load(std::memory_order_relaxed); }
  bool paused() const { return paused_.load(std::memory_order_relaxed); }
  PoolLoad Load() const;

  // Runs more work of a job that has started, in its turn.
  void Continue(Task task);
  // How many threads the caller's job may use, and whether it should Continue later. A stand-in
  // runs its job alone and to the end: what it passed to the full pool would escape admission.
  size_t Reach() const;
  bool ShouldGiveWay() const;
  // Runs a task outside the pool's size, as caller_runs asks. False if no stand-in is free.
  bool TryStandIn(Task& task);
  // Counts a task that one thread made and another ran.
  void CountSteal() { steals_.fetch_add(1, std::memory_order_relaxed); }

  // The type of a pool, and of its queue, is for life.
  bool CanBecome(const PoolConfig& config) const;
  void Reconfigure(const PoolConfig& config);
  void SetPaused(bool paused);
  // Drops the tasks that wait, and returns when no thread runs one.
  void Stop();

 private:
  void Adopt(const PoolConfig& config);

  mutable std::mutex mutex_;
  PoolConfig config_;

  std::atomic<size_t> capacity_ = 0;
  std::atomic<size_t> width_ = 0;
  std::atomic<bool> has_spares_ = false;
  std::atomic<bool> paused_ = false;
  std::atomic<uint64_t> steals_ = 0;

  // The executors come last, so that their threads end before anything that they use.
  std::optional<ForkJoinPool> fork_join_;
  ThreadPoolExecutor executor_;
  // Make up the width of a fork-join pool that runs fewer jobs at a time than its parallelism.
  ThreadPoolExecutor spares_;
  ThreadPoolExecutor stand_ins_;
};

}  // namespace cleave
