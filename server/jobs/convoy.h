// Ephemeral jobs that came together with one spec, and need only wait their turn, run once and be
// answered. Making a Job for each would take several times as long as a tiny one runs.
//
// Each still has its own place in the pool's queue, its own thread and its own counts. Whoever
// takes a task out of the queue owns that job, so there is no state to lock. For any thread.
#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "cleave/base/mutex.h"
#include "server/jobs/catalog.h"
#include "server/jobs/listener.h"
#include "server/jobs/outcome.h"
#include "server/jobs/services.h"

namespace cleave {

class Convoy : public std::enable_shared_from_this<Convoy> {
 public:
  // Whether jobs with this spec can do without a Job.
  static bool Suits(const JobSpec& spec, const Route& route);

  Convoy(Services& services, const JobSpec& spec, std::shared_ptr<const Route> route,
         std::span<const JobView> jobs, std::shared_ptr<Listener> listener);

  // Queues jobs, in order, for as long as the pool has room, and returns how many. It is as if the
  // rest had never been in the convoy. To be called once.
  size_t Launch();
  // As StopJob, for all of them.
  void Stop(const Outcome& outcome);

  Time queue_time() const { return create_time_; }

  // For the owner of a job.
  void Run(size_t job);
  void EndUnstarted(size_t job, Outcome outcome);

 private:
  struct Member {
    uint64_t tag;
    std::string_view input;
  };

  JobRecord QueuedRecord(size_t job);
  Outcome Attempt(size_t job);
  void End(size_t job, JobRecord& record, Outcome outcome);
  void CountFirst(size_t jobs);
  void EndQueued();

  Services& services_;
  const std::shared_ptr<const JobSpec> spec_;
  const std::shared_ptr<const Route> route_;
  const std::shared_ptr<Listener> listener_;
  const Time create_time_ = Now();
  std::string inputs_;
  std::vector<Member> members_;

  // Guards writes to the next two.
  internal::Mutex mutex_;
  // How many of the jobs are in the tally.
  std::atomic<size_t> counted_ = 0;
  // Set once, before the stop is requested.
  std::optional<Outcome> stop_reason_;
  std::stop_source stop_;
};

// What a pool's queue holds for one job of a convoy.
struct ConvoyTask {
  void operator()() const { convoy->Run(job); }

  std::shared_ptr<Convoy> convoy;
  size_t job;
};

}  // namespace cleave
