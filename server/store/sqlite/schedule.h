// Who holds each unfinished job, and which of the free ones come next. Each function wants a
// transaction around it.
#pragma once

#include <optional>
#include <vector>

#include "server/jobs/store.h"
#include "server/store/sqlite/connection.h"

namespace cleave::sqlite {

// Whether the job is unfinished, and nobody has taken it since `job` was read.
bool IsCurrent(Connection& db, const JobRecord& job);

// Brings the schedule in line with a write whose row is in place.
void Reschedule(Connection& db, const JobWrite& write);

// Frees the jobs that the previous process held.
void ReleaseAll(Connection& db);

// Makes this node the job's holder, unless it is final or gone.
std::optional<JobRecord> Take(Connection& db, JobId id);

// These choose the jobs for the claims of StoreWriter.
std::vector<JobId> FrontOfBacklog(Connection& db, const ClaimRequest& request);
std::vector<JobId> DueJobs(Connection& db, Time now, size_t limit);
// Whether DueJobs has anything to do. Unlike that, this only reads.
bool AnyDue(Connection& db, Time now);

// As in StoreWriter.
void Unpark(Connection& db);
std::vector<Backlog> Backlogs(Connection& db);

// An unfinished job that depends on this one.
std::optional<JobId> Dependant(Connection& db, JobId id);

}  // namespace cleave::sqlite
