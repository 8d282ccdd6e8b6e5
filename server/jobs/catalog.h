// Which kind runs where, as of one configuration. A catalog never changes, so it is for any thread,
// and a job keeps the route that it was accepted on.
#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "server/jobs/engine_config.h"
#include "server/jobs/tally.h"
#include "server/pools/pool.h"

namespace cleave {

// Parts queue apart from a pool's jobs, under its name and this, which no pool's name can hold.
inline constexpr std::string_view kPartsSuffix = "/parts";

inline std::string_view WithoutPartsSuffix(std::string_view pool) {
  return pool.substr(0, pool.size() - (pool.ends_with(kPartsSuffix) ? kPartsSuffix.size() : 0));
}

// A pool, with what is lined up in front of it.
struct Station {
  Station(const PoolConfig& config, Tally& tally) : tally(tally), pool(config) {}

  Tally& tally;
  // Queued jobs that are not in the pool's queue yet, and since when the oldest has been.
  std::atomic<uint64_t> backlog = 0;
  std::atomic<Time> backlog_since;
  // Jobs in the store that wait for something other than a thread.
  std::atomic<uint64_t> waiting = 0;
  // How many jobs discard_oldest has yet to take from a shared backlog. The clerk's.
  size_t evictions_owed = 0;
  // No bundle gets a head start before this.
  std::atomic<Deadline> next_head_start;
  // Batches that are running.
  std::atomic<size_t> batches = 0;
  // Submissions that wait for room.
  std::atomic<size_t> blocked = 0;
  Pool pool;
};

// One kind on one pool.
struct Route {
  std::shared_ptr<Station> station;
  std::string pool;
  Tally::Line tally;
  std::shared_ptr<Kind> kind;
  KindInfo info;
  uint32_t retries = 0;
  std::optional<std::chrono::nanoseconds> timeout;
  OnInterrupt on_interrupt = OnInterrupt::kRerun;
  JobConfig jobs;
};

class Catalog {
 public:
  using Stations = std::map<std::string, std::shared_ptr<Station>, std::less<>>;

  // `config` is valid, and `stations` has one for each of its pools.
  Catalog(EngineConfig config, Stations stations);

  const EngineConfig& config() const { return config_; }
  const Stations& stations() const { return stations_; }
  // Throws kNotFound.
  Station& station(std::string_view pool) const;

  bool Runs(std::string_view kind, std::string_view pool) const;
  // Throws a Refusal for an unknown kind, pool or parameter, or one that the kind's Check rejects.
  const std::shared_ptr<const Route>& Resolve(const JobSpec& spec) const;

 private:
  std::string UnknownPool(std::string_view pool) const;

  const EngineConfig config_;
  const Stations stations_;
  // For each kind, its own pool first.
  absl::flat_hash_map<std::string, std::vector<std::shared_ptr<const Route>>> routes_;
};

}  // namespace cleave
