// Moves queued jobs from the store into the pools as they have room. The clerk's. Methods throw
// what the store does, and may be called again afterwards.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "server/jobs/appetite.h"
#include "server/jobs/custody.h"

namespace cleave {

class Feeder {
 public:
  Feeder(Services& services, Routing& routing, Custody& custody)
      : services_(services),
        writer_(services.store.writer()),
        routing_(routing),
        custody_(custody) {}

  // Returns whether some queued jobs are still outside their pool.
  bool FillPools();
  // For a shared store: gives back the jobs that have sat here for a while or, with `all`, at all.
  void HandBackStale(bool all);

 private:
  // The backlogs of one pool together.
  struct Line {
    std::vector<std::string> kinds;
    uint64_t queued = 0;
    uint64_t waiting = 0;
    Time since = Time::max();
  };
  using Jobs = std::deque<std::shared_ptr<Job>>;

  std::map<std::string, Line> Survey(const Catalog& catalog);
  void Fill(const std::string& pool, Line& line, Station* station);
  void Evict(const std::string& pool, Line& line, Station& station);
  Appetite::Room RoomFor(const std::string& pool, const Line& line, Station* station);
  void TrySuspects();

  Services& services_;
  StoreWriter& writer_;
  Routing& routing_;
  Custody& custody_;
  std::map<std::string, Appetite> appetites_;
  Deadline next_sweep_;
  // For each pool, the claimed jobs that its queue has not taken yet.
  std::map<std::string, Jobs> claimed_;
  // Jobs on their last try. They run one at a time, so that the next crash blames only one.
  Jobs suspects_;
  std::shared_ptr<Job> on_trial_;
};

}  // namespace cleave
