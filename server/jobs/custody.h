// Takes jobs out of the store, and decides what becomes of each: one that a crash cut off, one
// whose wait is over, one that is cancelled. The clerk's. Methods throw what the store does, and
// may be called again afterwards.
#pragma once

#include <deque>
#include <memory>
#include <span>
#include <string>

#include "server/jobs/journal.h"
#include "server/jobs/routing.h"

namespace cleave {

// How many jobs are taken from the store at a time.
inline constexpr size_t kClaimLimit = 1024;

class Custody {
 public:
  Custody(Services& services, Routing& routing, Journal& journal)
      : services_(services),
        writer_(services.store.writer()),
        routing_(routing),
        journal_(journal) {}

  // Counts the unfinished jobs that an earlier process left. Only its first success has an effect.
  void Recover();
  // Has the jobs that wait for a configuration looked at again.
  void ReviewParkedJobs() { review_parked_ = true; }
  // Returns whether any of them had been running in a crash.
  bool DecideDueJobs(Time now);

  // Holds a queued job that was claimed. Null if it may not run, and has been dealt with.
  std::shared_ptr<Job> AdoptToRun(JobRecord record);
  bool Holds(const Job& job) const { return journal_.Find(job.id()).get() == &job; }
  // Ends a job that was claimed.
  void End(JobRecord record, Outcome outcome);

  // Whoever holds the job.
  void Cancel(JobId id);
  // Cancels again the jobs that this node lost before their cancel was written.
  void RepeatLostCancels();
  // Cancels those that nobody holds.
  void Recall(std::span<const JobId> ids);

 private:
  struct Adopted {
    std::shared_ptr<Job> job;
    // What the job would wait for, if this configuration cannot run it.
    std::string lacks;
  };

  Adopted Adopt(JobRecord record);
  void Decide(JobRecord& record);
  bool IsOrphanedPart(const JobSpec& spec);

  Services& services_;
  StoreWriter& writer_;
  Routing& routing_;
  Journal& journal_;
  bool recovered_ = false;
  bool review_parked_ = true;
  // Claimed, and not dealt with yet.
  std::deque<JobRecord> due_;
};

}  // namespace cleave
