#include "server/config/pool_config.h"

#include <stdexcept>
#include <utility>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "util/units.h"

namespace cleave {
namespace {

[[noreturn]] void RefusePool(const PoolConfig& pool, std::string_view reason) {
  throw std::invalid_argument(fmt::format("pool {}: {}", Quote(pool.executor.name), reason));
}

// Settings are compared in this form, so it must not round.
std::vector<std::pair<std::string_view, std::string>> SettingsAsText(const PoolConfig& pool) {
  const ExecutorOptions& executor = pool.executor;
  const auto [queue_type, capacity] = executor.queue;
  return {
      {"type", std::string(kPoolTypeNames[pool.type])},
      {"parallelism", std::to_string(pool.parallelism)},
      {"core_threads", std::to_string(executor.core_threads)},
      {"max_threads", std::to_string(executor.max_threads)},
      {"keep_alive", FormatExactDuration(executor.keep_alive)},
      {"prestart", fmt::to_string(executor.prestart)},
      {"queue.type", std::string(kQueueTypeNames[queue_type])},
      {"queue.capacity", capacity == kUnbounded ? "unbounded" : std::to_string(capacity)},
      {"rejection", std::string(kRejectionNames[executor.rejection])},
  };
}

}  // namespace

void Validate(const PoolConfig& pool) {
  const auto require_at_most = [&](std::string_view setting, size_t value, size_t most) {
    if (value > most) RefusePool(pool, fmt::format("{} ({}) is above {}", setting, value, most));
  };
  if (pool.type == PoolType::kForkJoin && pool.parallelism == 0) {
    RefusePool(pool, "parallelism (0) must be at least 1");
  }
  const ExecutorOptions& executor = pool.executor;
  require_at_most("parallelism", pool.parallelism, kMostParallelism);
  require_at_most("core_threads", executor.core_threads, kMostPoolThreads);
  require_at_most("max_threads", executor.max_threads, kMostPoolThreads);
  if (executor.queue.capacity != kUnbounded) {
    require_at_most("queue capacity", executor.queue.capacity, kMostQueueCapacity);
  }
  Validate(executor);
}

PoolConfig Changed(PoolConfig pool, const PoolChange& change) {
  ExecutorOptions& executor = pool.executor;
  if (change.parallelism && pool.type != PoolType::kForkJoin) {
    RefusePool(pool, "only a fork_join pool has parallelism; a thread_pool has core_threads");
  }
  if (change.queue_capacity.value_or(0) != 0 && executor.queue.type == QueueType::kSynchronous) {
    RefusePool(pool, "a synchronous queue has no capacity");
  }

  const bool core_follows = executor.core_threads == pool.parallelism && change.parallelism;
  const bool max_follows = executor.max_threads == executor.core_threads;
  pool.parallelism = change.parallelism.value_or(pool.parallelism);
  if (core_follows) executor.core_threads = pool.parallelism;
  executor.core_threads = change.core_threads.value_or(executor.core_threads);
  if (max_follows) executor.max_threads = executor.core_threads;
  executor.max_threads = change.max_threads.value_or(executor.max_threads);
  executor.keep_alive = change.keep_alive.value_or(executor.keep_alive);
  executor.queue.capacity = change.queue_capacity.value_or(executor.queue.capacity);
  executor.rejection = change.rejection.value_or(executor.rejection);
  Validate(pool);
  return pool;
}

std::string Describe(const PoolConfig& pool) {
  std::vector<std::string> settings;
  for (const auto& [key, value] : SettingsAsText(pool)) {
    if (key == "parallelism" && pool.type != PoolType::kForkJoin) continue;
    settings.push_back(fmt::format("{} {}", key, value));
  }
  return fmt::to_string(fmt::join(settings, ", "));
}

std::string DescribeChanges(const PoolConfig& before, const PoolConfig& after) {
  const auto was = SettingsAsText(before);
  const auto is = SettingsAsText(after);
  std::vector<std::string> changes;
  for (size_t i = 0; i < was.size(); ++i) {
    if (was[i] == is[i]) continue;
    changes.push_back(fmt::format("{} {} -> {}", was[i].first, was[i].second, is[i].second));
  }
  return fmt::to_string(fmt::join(changes, ", "));
}

}  // namespace cleave
