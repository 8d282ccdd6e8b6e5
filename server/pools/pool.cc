#include "server/pools/pool.h"

#include <algorithm>
#include <utility>

namespace cleave {
namespace {

constexpr size_t kStandIns = 16;

// Threads that exist only while they are needed, and queue nothing.
ExecutorOptions OnDemand(const PoolConfig& pool, size_t threads) {
  ExecutorOptions options;
  options.name = pool.executor.name + "+";
  options.core_threads = 0;
  options.max_threads = std::max<size_t>(threads, 1);
  options.keep_alive = std::chrono::seconds(1);
  options.queue = {.type = QueueType::kSynchronous, .capacity = 0};
  return options;
}

thread_local bool is_stand_in = false;

ExecutorOptions StandIns(const PoolConfig& pool) {
  ExecutorOptions options = OnDemand(pool, kStandIns);
  options.thread_factory = [](const ThreadOptions& thread, std::function<void()> body) {
    return Thread(thread, [body = std::move(body)] {
      is_stand_in = true;
      body();
    });
  };
  return options;
}

size_t Width(const PoolConfig& pool) {
  return pool.type == PoolType::kForkJoin ? pool.parallelism : pool.executor.max_threads;
}

size_t Spares(const PoolConfig& pool) {
  return Width(pool) - std::min(Width(pool), pool.executor.max_threads);
}

}  // namespace

Pool::Pool(const PoolConfig& config)
    : executor_(config.executor),
      spares_(OnDemand(config, Spares(config))),
      stand_ins_(StandIns(config)) {
  if (config.type == PoolType::kForkJoin) {
    fork_join_.emplace(
        ForkJoinOptions{.name = config.executor.name, .parallelism = config.parallelism});
  }
  Adopt(config);
}

PoolConfig Pool::config() const {
  const std::lock_guard lock(mutex_);
  return config_;
}

PoolLoad Pool::Load() const {
  PoolLoad load{.busy_time = executor_.BusyTime() + spares_.BusyTime() + stand_ins_.BusyTime()};
  const auto add_threads = [&](const auto& stats) {
    load.threads += stats.threads;
    load.active_threads += stats.active_threads;
  };
  add_threads(executor_.Stats());
  add_threads(spares_.Stats());
  if (fork_join_) {
    const ForkJoinStats workers = fork_join_->Stats();
    add_threads(workers);
    load.busy_time += workers.busy_time;
    load.steals = workers.steals + steals_.load(std::memory_order_relaxed);
  }
  return load;
}

void Pool::Continue(Task task) {
  if (has_spares_.load(std::memory_order_relaxed) && !paused() && spares_.TryExecute(task)) return;
  executor_.Continue(std::move(task));
}

size_t Pool::Reach() const { return is_stand_in ? 1 : width(); }

bool Pool::ShouldGiveWay() const { return is_stand_in ? paused() : executor_.HasWaitingWork(); }

bool Pool::TryStandIn(Task& task) { return !paused() && stand_ins_.TryExecute(task); }

bool Pool::CanBecome(const PoolConfig& config) const {
  const std::lock_guard lock(mutex_);
  return config.type == config_.type && config.executor.queue.type == config_.executor.queue.type;
}

void Pool::Reconfigure(const PoolConfig& config) {
  // First, because it alone can fail on a valid configuration: it starts threads.
  if (fork_join_) fork_join_->SetParallelism(config.parallelism);
  executor_.Reconfigure(config.executor);
  spares_.Reconfigure(OnDemand(config, Spares(config)));
  Adopt(config);
}

void Pool::SetPaused(bool paused) {
  paused_.store(paused, std::memory_order_relaxed);
  if (paused) {
    executor_.Pause();
  } else {
    executor_.Resume();
  }
}

void Pool::Stop() {
  for (ThreadPoolExecutor* executor : {&stand_ins_, &spares_, &executor_}) {
    executor->ShutdownNow();
    executor->AwaitTermination();
  }
}

void Pool::Adopt(const PoolConfig& config) {
  const QueueOptions& queue = config.executor.queue;
  const std::lock_guard lock(mutex_);
  config_ = config;
  capacity_ = queue.type == QueueType::kSynchronous ? 0 : queue.capacity;
  width_ = Width(config);
  has_spares_ = Spares(config) > 0;
}

}  // namespace cleave
