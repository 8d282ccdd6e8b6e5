#pragma once

#include <chrono>
#include <cstddef>
#include <optional>
#include <string>

#include "cleave/executor/options.h"
#include "util/text.h"

namespace cleave {

enum class PoolType { kThreadPool, kForkJoin };

inline constexpr EnumNames<PoolType, 2> kPoolTypeNames{{"thread_pool", "fork_join"}};
inline constexpr EnumNames<QueueType, 4> kQueueTypeNames{
    {"array", "linked", "synchronous", "priority"}};
inline constexpr EnumNames<Rejection, 5> kRejectionNames{
    {"abort", "discard", "discard_oldest", "caller_runs", "block"}};

inline constexpr size_t kMostPoolThreads = 10'000;
inline constexpr size_t kMostParallelism = 1024;
inline constexpr size_t kMostQueueCapacity = 100'000'000;

struct PoolConfig {
  PoolType type = PoolType::kThreadPool;
  // Fork-join pools only.
  size_t parallelism = 0;
  // Carries the pool's name.
  ExecutorOptions executor;
};

// The settings that can change while a pool runs.
struct PoolChange {
  std::optional<size_t> core_threads;
  std::optional<size_t> max_threads;
  std::optional<size_t> parallelism;
  std::optional<std::chrono::nanoseconds> keep_alive;
  std::optional<size_t> queue_capacity;
  std::optional<Rejection> rejection;
};

// Throws std::invalid_argument, naming the pool and the settings that disagree.
void Validate(const PoolConfig& pool);

// `pool` with `change` applied and validated. A setting that the change leaves out, and that equals
// the one it defaults to, follows that one: max_threads follows core_threads, which in a fork-join
// pool follows parallelism.
PoolConfig Changed(PoolConfig pool, const PoolChange& change);

// Such as "type thread_pool, core_threads 4, max_threads 4, ...".
std::string Describe(const PoolConfig& pool);

// Such as "max_threads 4 -> 8, rejection abort -> block". Empty if no setting differs.
std::string DescribeChanges(const PoolConfig& before, const PoolConfig& after);

}  // namespace cleave
