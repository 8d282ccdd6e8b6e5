#include "server/store/sqlite/job_rows.h"

#include <algorithm>
#include <numeric>
#include <string>

#include "server/jobs/refusal.h"
#include "server/store/encoding.h"
#include "server/store/sqlite/bulk.h"

namespace cleave::sqlite {
namespace {

// Starting a statement costs more than appending a row, and only within one does SQLite remember
// its place in the table and the index.
constexpr size_t kRowsAtOnce = 64;

template <size_t kRows>
const char* InsertSql() {
  static const std::string sql = [] {
    std::string text = "INSERT OR IGNORE INTO jobs VALUES (?, ?, ?, ?, ?, ?)";
    for (size_t row = 1; row < kRows; ++row) text += ", (?, ?, ?, ?, ?, ?)";
    return text;
  }();
  return sql.c_str();
}

// Inserts from the front of `rows`, kRows at a time, until fewer are left.
template <size_t kRows>
void InsertInGroups(Connection& db, std::span<const JobRow>& rows, std::vector<JobId>& taken) {
  for (; rows.size() >= kRows; rows = rows.subspan(kRows)) {
    Query insert = db.Select(InsertSql<kRows>());
    for (const JobRow& row : rows.first(kRows)) {
      insert.Bind(row.id);
      insert.Bind(row.state);
      insert.Bind(row.end_time);
      row.request_id.empty() ? insert.Bind(std::nullopt) : insert.Bind(row.request_id);
      insert.Bind(row.spec);
      insert.Bind(row.status);
    }
    if (db.Run(std::move(insert)) == kRows) continue;
    for (const JobRow& row : rows.first(kRows)) {
      if (!db.SelectInt("SELECT 1 FROM jobs WHERE id = ?", row.id)) taken.push_back(row.id);
    }
  }
}

}  // namespace

std::vector<JobId> InsertJobs(Connection& db, const Sheet& sheet) {
  std::vector<JobId> taken;
  std::span<const JobRow> rest = sheet.rows();
  InsertInGroups<kRowsAtOnce>(db, rest, taken);
  InsertInGroups<kRowsAtOnce / 8>(db, rest, taken);
  InsertInGroups<1>(db, rest, taken);
  return taken;
}

void UpdateJob(Connection& db, const JobRecord& job) {
  std::string status;
  EncodeStatus(job.status, status);
  db.Run("UPDATE jobs SET state = ?, end_time = ?, status = ? WHERE id = ?", job.status.state,
         job.status.end_time, status, job.id);
}

std::optional<JobRecord> ReadJobRow(Connection& db, JobId id) {
  Query row = db.Select(
      "SELECT request_id, spec, status, claim FROM jobs LEFT JOIN unfinished USING (id) "
      "WHERE id = ?",
      id);
  if (!row.Next()) return std::nullopt;
  JobRecord job = DecodeJob(id, row.Blob(0), row.Blob(1), row.Blob(2));
  job.claim = row.Int(3);
  return job;
}

std::optional<JobRecord> ReadJob(Connection& db, JobId id) {
  std::optional<JobRecord> job = ReadJobRow(db, id);
  if (job) {
    job->input = {.size = job->input.size};
    ReadContent(db, id, Role::kOutput, job->status.output);
  }
  return job;
}

JobRecord RequireJobRow(Connection& db, JobId id) {
  std::optional<JobRecord> job = ReadJobRow(db, id);
  if (!job) throw NoSuchJob(id);
  return std::move(*job);
}

size_t FindRequests(Connection& db, std::span<const std::string_view> request_ids,
                    FunctionRef<void(size_t index, JobId job)> found) {
  std::vector<size_t> order(request_ids.size());
  std::iota(order.begin(), order.end(), 0);
  if (!std::ranges::is_sorted(request_ids)) {
    std::ranges::sort(order, {}, [&](size_t index) { return request_ids[index]; });
  }

  // A merge with the index: one search rules out every wanted id below the stored one that it
  // finds, which for a client that counts upwards is all of its ids.
  std::string stored;
  JobId stored_job = 0;
  size_t places = 0;
  for (const size_t index : order) {
    const std::string_view wanted = request_ids[index];
    if (stored < wanted) {
      ++places;
      Query next = db.Select(
          "SELECT request_id, id FROM jobs WHERE request_id >= ? ORDER BY request_id LIMIT 1",
          wanted);
      if (!next.Next()) break;
      stored = next.Blob(0);
      stored_job = next.Int(1);
    }
    if (stored == wanted) found(index, stored_job);
  }
  return places;
}

}  // namespace cleave::sqlite
