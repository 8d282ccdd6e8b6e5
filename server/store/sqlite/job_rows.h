// The `jobs` table. Each function wants a transaction around it.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "cleave/base/function_ref.h"
#include "server/store/sqlite/connection.h"
#include "server/store/sqlite/sheet.h"

namespace cleave::sqlite {

// Returns, sorted, the jobs that it left out because their request ids are taken.
std::vector<JobId> InsertJobs(Connection& db, const Sheet& sheet);
void UpdateJob(Connection& db, const JobRecord& job);

// With only those bytes that the row itself holds.
std::optional<JobRecord> ReadJobRow(Connection& db, JobId id);
// As Store::Get.
std::optional<JobRecord> ReadJob(Connection& db, JobId id);
// Throws kNotFound.
JobRecord RequireJobRow(Connection& db, JobId id);

// Calls `found` for each of the request ids that a job has. Returns how many places of the index
// they fall in.
size_t FindRequests(Connection& db, std::span<const std::string_view> request_ids,
                    FunctionRef<void(size_t index, JobId job)> found);

}  // namespace cleave::sqlite
