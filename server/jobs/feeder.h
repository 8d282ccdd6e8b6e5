// Brings jobs from the store back to life: those that a crash cut off, those whose wait is over,
// and the backlog as the pools have room for it. The clerk's. Methods throw what the store does,
// and may be called again afterwards.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "server/jobs/journal.h"
#include "server/jobs/routing.h"

namespace cleave {

class Feeder {
 public:
  Feeder(Services& services, Routing& routing, Journal& journal)
      : services_(services),
        writer_(services.store.writer()),
        routing_(routing),
        journal_(journal) {}

  // Counts the unfinished jobs that an earlier process left. Only its first success has an effect.
  void Recover();
  void ReviewParkedJobs() { review_parked_ = true; }
  // Returns whether any of them had been running in a crash.
  bool DecideDueJobs(Time now);
  // Returns whether some queued jobs are still outside their pool.
  bool FillPools();

  // Cancels an unfinished job, taking it from the store if this node does not hold it.
  void Cancel(JobId id);

 private:
  struct Adopted {
    std::shared_ptr<Job> job;
    // What the job would wait for, if the configuration cannot run it.
    std::string lacks;
  };

  Adopted Adopt(JobRecord record);
  void Decide(JobRecord& record);
  // Returns how many jobs it took from the store.
  uint64_t Fill(const std::string& pool, const std::vector<std::string>& kinds, Station* station);
  void TrySuspects();

  Services& services_;
  StoreWriter& writer_;
  Routing& routing_;
  Journal& journal_;
  bool recovered_ = false;
  bool review_parked_ = true;
  // Claimed, and not dealt with yet.
  std::deque<JobRecord> due_;
  std::map<std::string, std::deque<std::shared_ptr<Job>>> claimed_;
  // Jobs on their last try. They run one at a time, so that the next crash blames only one.
  std::deque<std::shared_ptr<Job>> suspects_;
  JobId on_trial_ = 0;
};

}  // namespace cleave
