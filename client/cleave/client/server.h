// What a server offers: its kinds and its pools. Choices are spelt as in its configuration file.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "cleave/executor/options.h"

namespace cleave::client {

struct ServerStatus {
  std::string version;
  // Why new jobs are refused. Empty when they are accepted.
  std::string problem;
};

struct Param {
  std::string name;
  std::string description;
  // Unset when a job must give the parameter.
  std::optional<std::string> default_value;
};

struct Kind {
  std::string name;
  std::string pool;
  std::string type;
  std::string description;
  std::vector<Param> params;
};

// Counts are since the daemon started.
struct PoolStats {
  uint32_t threads = 0;
  uint32_t active_threads = 0;
  uint64_t queued_jobs = 0;
  std::chrono::nanoseconds oldest_queued{};
  std::chrono::nanoseconds busy_time{};
  uint64_t steals = 0;
  uint64_t submitted_jobs = 0;
  uint64_t finished_jobs = 0;
  uint64_t failed_jobs = 0;
  uint64_t rejected_jobs = 0;
};

struct Pool {
  std::string name;
  std::string type;
  uint32_t core_threads = 0;
  uint32_t max_threads = 0;
  // 0 for a thread pool.
  uint32_t parallelism = 0;
  std::chrono::nanoseconds keep_alive{};
  std::string queue_type;
  // Or kUnbounded.
  uint64_t queue_capacity = 0;
  std::string rejection;
  bool paused = false;
  PoolStats stats;
};

// What is unset stays as it is.
struct PoolChange {
  std::optional<uint32_t> core_threads;
  std::optional<uint32_t> max_threads;
  std::optional<uint32_t> parallelism;
  std::optional<std::chrono::nanoseconds> keep_alive;
  // Or kUnbounded.
  std::optional<uint64_t> queue_capacity;
  std::optional<std::string> rejection;
};

}  // namespace cleave::client
