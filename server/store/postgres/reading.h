// Reading jobs and what belongs to them. Each function is one statement, so it sees whole commits.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "server/jobs/store.h"
#include "server/store/postgres/connection.h"

namespace cleave::postgres {

// Those of `ids` that are still under their `claims`, in order, with their inputs if those are
// small.
std::vector<JobRecord> ReadHeldJobs(Connection& db, std::span<const JobId> ids,
                                    std::span<const int64_t> claims);

// These are as in Store, StoreWriter and Sharing.
std::optional<JobRecord> GetJob(Connection& db, JobId id);
std::vector<std::optional<JobRecord>> FindRequests(Connection& db,
                                                   std::span<const std::string_view> request_ids);
std::vector<JobRecord> ChangedJobs(Connection& db, std::span<const Sharing::Seen> jobs);
JobPage ListJobs(Connection& db, const JobQuery& query);
Bytes ReadInput(Connection& db, JobId id);
std::vector<ItemRun> ReadItems(Connection& db, JobId id, ItemCursor cursor, uint64_t max_bytes);
std::vector<LogChunk> ReadLog(Connection& db, JobId id, uint32_t attempt, uint64_t offset);

}  // namespace cleave::postgres
