// The parts of the store's contract that do not depend on the database.
#pragma once

#include <algorithm>
#include <string>

#include "server/jobs/refusal.h"
#include "server/jobs/store.h"

namespace cleave {

inline bool IsListed(const JobRecord& job, const JobQuery& query) {
  const JobSpec& spec = *job.spec;
  return spec.part_of == 0 && query.state.value_or(job.status.state) == job.status.state &&
         (query.pool.empty() || query.pool == spec.pool) &&
         (query.kind.empty() || query.kind == spec.kind) &&
         std::ranges::includes(spec.labels, query.labels);
}

inline JobRecord AsListed(JobRecord job) {
  job.input = {.size = job.input.size};
  job.status.output = {.size = job.status.output.size};
  return job;
}

// `dependant` is an unfinished job that names this one, or 0.
inline void CheckDeletable(JobId id, State state, JobId dependant) {
  const auto refuse = [&](const std::string& why) {
    throw Refusal(Refusal::Reason::kWrongState, "job " + std::to_string(id) + " is " + why);
  };
  if (!IsFinal(state)) refuse(std::string(kStateNames[state]) + "; cancel it first");
  if (dependant != 0)
    refuse("needed by job " + std::to_string(dependant) + ", which has not finished");
}

}  // namespace cleave
