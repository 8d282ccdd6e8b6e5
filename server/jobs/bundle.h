// Small durable jobs of a pure kind that came together with one spec, on their way to the clerk.
//
// A Job that passes from thread to thread costs more in cache misses than a tiny one does to run.
// So the clerk makes the Jobs itself, and meanwhile gives their inputs a *head start* on the pool,
// as a convoy. One that succeeds there at once arrives with its result. Any other starts again in
// the ordinary way, which is safe because a pure kind leaves no trace.
#pragma once

#include <memory>
#include <optional>
#include <span>

#include "server/jobs/catalog.h"
#include "server/jobs/inbox.h"
#include "server/jobs/services.h"
#include "server/jobs/submission.h"

namespace cleave {

class Bundle {
 public:
  static bool Suits(const JobSpec& spec, const Route& route);

  // `reply` is that of every job, but for the tag.
  Bundle(JobSpec spec, std::shared_ptr<const Route> route, std::span<const JobView> jobs,
         Reply reply);

  size_t size() const { return jobs_->size(); }
  Station& station() const { return *route_->station; }

  // The clerk's. Appends the jobs, which are not accepted yet, and returns whether all of them have
  // their results. They get a head start only if it is given an end, and the pool's queue is empty.
  bool Unpack(Services& services, std::optional<Deadline> head_start_end, JobList& jobs) const;

 private:
  const JobSpec spec_;
  const std::shared_ptr<const Route> route_;
  const std::shared_ptr<const PackedJobs> jobs_;
  const Reply reply_;
  const Time create_time_ = Now();
};

}  // namespace cleave
