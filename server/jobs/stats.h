// A snapshot of the engine, as plain values for metrics and the API.
#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

#include "server/config/pool_config.h"
#include "server/jobs/store.h"

namespace cleave {

struct Histogram {
  // Upper bounds in seconds. One more bucket takes the rest.
  static constexpr std::array kBounds = {0.0001, 0.00025, 0.001, 0.0025, 0.01,  0.025, 0.1,   0.25,
                                         1.0,    2.5,     10.0,  30.0,   120.0, 600.0, 3600.0};

  void Observe(std::chrono::nanoseconds time) {
    // The wall clock may have been set back in between.
    time = std::max(time, std::chrono::nanoseconds(0));
    const double seconds = std::chrono::duration<double>(time).count();
    ++counts[std::ranges::find_if(kBounds, [&](double bound) { return seconds <= bound; }) -
             kBounds.begin()];
    sum += time;
  }

  // Not cumulative.
  std::array<uint64_t, kBounds.size() + 1> counts{};
  std::chrono::nanoseconds sum{0};
};

// The jobs of one kind on one pool.
struct KindStats {
  std::string kind;
  uint64_t submitted = 0;
  // By State; only the final ones count.
  std::array<uint64_t, kStateNames.names.size()> finished{};
  uint64_t retries = 0;
  uint64_t items_succeeded = 0;
  uint64_t items_failed = 0;
};

struct PoolStats {
  PoolConfig config;
  bool paused = false;
  size_t threads = 0;
  size_t active_threads = 0;
  // Includes the time so far of what is running.
  std::chrono::nanoseconds busy_time{0};
  uint64_t steals = 0;
  // Includes the backlog in the store.
  uint64_t queued = 0;
  uint64_t waiting = 0;
  uint64_t running = 0;
  std::chrono::nanoseconds oldest_queued{0};
  // By the Rejection in force at the time.
  std::array<uint64_t, kRejectionNames.names.size()> rejected{};
  Histogram wait_time;
  Histogram run_time;
  std::vector<KindStats> kinds;
};

struct StoreStats {
  bool shared = false;
  size_t nodes = 1;
  StoreSpace space;
  Histogram commit_time;
  uint64_t committed_writes = 0;
  uint64_t failed_commits = 0;
};

struct EngineStats {
  std::vector<PoolStats> pools;
  StoreStats store;
};

}  // namespace cleave
