// One attempt at a job, on a thread of its pool.
#pragma once

#include <memory>

#include "server/jobs/job.h"

namespace cleave {

// What a pool's queue holds for a job.
struct JobTask {
  void operator()() const;

  std::shared_ptr<Job> job;
};

}  // namespace cleave
