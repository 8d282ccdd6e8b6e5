// The `jobs` table. Each function wants a transaction around it.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "server/jobs/store.h"
#include "server/store/sqlite/connection.h"

namespace cleave::sqlite {

// Adds the rows of the new jobs among `writes`. Returns, sorted, those whose request id is taken.
std::vector<JobId> InsertJobs(Connection& db, std::span<const JobWrite> writes);
void UpdateJob(Connection& db, const JobRecord& job);

// With only those bytes that the row itself holds.
std::optional<JobRecord> ReadJobRow(Connection& db, JobId id);
// As Store::Get.
std::optional<JobRecord> ReadJob(Connection& db, JobId id);
// Throws kNotFound.
JobRecord RequireJobRow(Connection& db, JobId id);

// As StoreWriter::FindRequests.
std::vector<std::optional<JobRecord>> FindRequests(Connection& db,
                                                   std::span<const std::string_view> request_ids);

}  // namespace cleave::sqlite
