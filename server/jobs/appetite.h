// How much of a shared backlog one of this node's pools takes: what it can start now, and no job
// that a free node could start sooner. The clerk's.
#pragma once

#include <cstddef>
#include <cstdint>
#include <set>

#include "server/jobs/job.h"

namespace cleave {

// Long enough for every free node to have looked at the backlog.
inline constexpr auto kEveryNodeHasLooked = std::chrono::milliseconds(100);

class Appetite {
 public:
  struct Room {
    // Jobs that start at once, and further ones that will not wait long in the pool's queue.
    size_t threads = 0;
    size_t queue = 0;
  };

  // For a backlog of `jobs`, the oldest queued `since`.
  Room ForJobs(Station& station, uint64_t jobs, Time since);
  static Room ForParts(Station& station);

  // Gives back the jobs that were in the pool's queue at the last call too or, with `all`, all.
  void HandBackStale(Station& station, bool all);

 private:
  // The pool's finished runs at the last look.
  uint64_t runs_ = 0;
  std::chrono::nanoseconds run_time_{0};

  std::set<JobId> queued_at_last_sweep_;
  Deadline fasts_until_;
};

}  // namespace cleave
