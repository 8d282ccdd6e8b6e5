// Small jobs that came together with one spec, and need only wait their turn and run once. Making a
// Job for each would take several times as long as a tiny one runs.
//
// Each still has its own place in the pool's queue, and may run on any of its threads. Whoever
// takes a task out of the queue owns that job, so there is no state to lock. For any thread.
#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <stop_token>

#include "server/jobs/catalog.h"
#include "server/jobs/outcome.h"
#include "server/jobs/services.h"
#include "server/jobs/submission.h"

namespace cleave {

class Convoy : public std::enable_shared_from_this<Convoy> {
 public:
  static bool CanRun(const JobSpec& spec, const Route& route);

  // Queues jobs, in order, for as long as the pool has room, and returns how many. The rest are not
  // heard of again. To be called once.
  size_t Launch();
  // Asks the running jobs to stop. The queued ones end when their turn comes, or with Sweep.
  void Stop(const Outcome& outcome);
  // Takes the jobs of every stopped convoy out of a pool's queue, and ends them.
  static void Sweep(Station& station);

  const Route& route() const { return *route_; }
  size_t size() const { return jobs_->size(); }
  Time queue_time() const { return create_time_; }

  // For the owner of a job.
  void Run(size_t job);
  void EndUnstarted(size_t job, Outcome outcome);

 protected:
  Convoy(Services& services, JobSpec spec, std::shared_ptr<const Route> route,
         std::shared_ptr<const PackedJobs> jobs);
  ~Convoy() = default;

  uint64_t tag(size_t job) const { return (*jobs_)[job].tag; }

 private:
  virtual void OnStart(size_t /*job*/, const JobStatus& /*status*/) {}
  // The record is final. It only borrows its spec, since sharing would cost a tenth of a tiny job.
  virtual void OnEnd(size_t job, State from, const JobRecord& record, Ending ending) = 0;

  JobRecord QueuedRecord(size_t job) const;
  Outcome Attempt(size_t job, Progress& progress);
  void End(size_t job, JobRecord& record, Outcome outcome);

  Services& services_;
  const JobSpec spec_;
  const std::shared_ptr<const Route> route_;
  const std::shared_ptr<const PackedJobs> jobs_;
  const Time create_time_ = Now();

  // Whoever sets the flag gives the reason, and then requests the stop.
  std::atomic_flag stopping_;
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
