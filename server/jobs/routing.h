// Owns the pools and the catalog in force, and changes them while jobs run. catalog() is for any
// thread; the rest is the clerk's.
#pragma once

#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "server/jobs/catalog.h"

namespace cleave {

class Routing {
 public:
  Routing(const EngineConfig& config, const std::vector<std::string>& paused);

  std::shared_ptr<const Catalog> catalog() const;
  // Where a job is counted, whether or not its kind and pool still exist.
  Tally::Line TallyFor(const std::string& pool, std::string_view kind);

  // All or nothing. A pool that is removed, or changes type, first finishes the jobs in its queue.
  void Apply(const EngineConfig& config);
  void ChangePool(std::string_view name, const PoolChange& change);
  // Pauses these pools and resumes the others.
  void SetPaused(const std::vector<std::string>& pools);

  // Every station that may still have jobs.
  const std::vector<std::shared_ptr<Station>>& stations() const { return stations_; }
  // Winds down removed pools, and ends the threads of those that have finished.
  void Reap();

 private:
  void ApplyPauses();

  Tallies tallies_;
  std::set<std::string> paused_;
  // Keeps each station until nothing else does, so that no pool ends on one of its own threads.
  std::vector<std::shared_ptr<Station>> stations_;

  mutable std::mutex mutex_;
  std::shared_ptr<const Catalog> catalog_;
};

}  // namespace cleave
