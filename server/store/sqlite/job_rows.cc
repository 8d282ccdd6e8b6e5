#include "server/store/sqlite/job_rows.h"

#include <algorithm>
#include <array>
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

// Inserts from the front of `jobs`, kRows at a time, until fewer are left.
template <size_t kRows>
void InsertInGroups(Connection& db, std::span<const JobRecord* const>& jobs,
                    std::vector<JobId>& taken) {
  std::string encoded;
  for (; jobs.size() >= kRows; jobs = jobs.subspan(kRows)) {
    // Binding waits until `encoded` has stopped moving.
    std::array<size_t, 2 * kRows + 1> ends{};
    encoded.clear();
    for (size_t row = 0; row < kRows; ++row) {
      EncodeSpec(*jobs[row]->spec, jobs[row]->input, encoded);
      ends[2 * row + 1] = encoded.size();
      EncodeStatus(jobs[row]->status, encoded);
      ends[2 * row + 2] = encoded.size();
    }
    const auto piece = [&](size_t index) {
      return std::string_view(encoded).substr(ends[index], ends[index + 1] - ends[index]);
    };

    Query insert = db.Select(InsertSql<kRows>());
    for (size_t row = 0; row < kRows; ++row) {
      const JobRecord& job = *jobs[row];
      insert.Bind(job.id);
      insert.Bind(job.status.state);
      insert.Bind(job.status.end_time);
      job.spec->request_id.empty() ? insert.Bind(std::nullopt) : insert.Bind(job.spec->request_id);
      insert.Bind(piece(2 * row));
      insert.Bind(piece(2 * row + 1));
    }
    if (db.Run(std::move(insert)) == kRows) continue;
    for (const JobRecord* job : jobs.first(kRows)) {
      if (!db.SelectInt("SELECT 1 FROM jobs WHERE id = ?", job->id)) taken.push_back(job->id);
    }
  }
}

}  // namespace

std::vector<JobId> InsertJobs(Connection& db, std::span<const JobWrite> writes) {
  std::vector<const JobRecord*> jobs;
  jobs.reserve(writes.size());
  for (const JobWrite& write : writes) {
    if (write.is_new) jobs.push_back(&write.record);
  }
  // A row that goes at the end of the table needs no search, and leaves its page full.
  const auto id_of = [](const JobRecord* job) { return job->id; };
  if (!std::ranges::is_sorted(jobs, {}, id_of)) std::ranges::sort(jobs, {}, id_of);

  std::vector<JobId> taken;
  std::span<const JobRecord* const> rest = jobs;
  InsertInGroups<kRowsAtOnce>(db, rest, taken);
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

std::vector<std::optional<JobRecord>> FindRequests(Connection& db,
                                                   std::span<const std::string_view> request_ids) {
  std::vector<size_t> order(request_ids.size());
  std::iota(order.begin(), order.end(), 0);
  if (!std::ranges::is_sorted(request_ids)) {
    std::ranges::sort(order, {}, [&](size_t index) { return request_ids[index]; });
  }

  // A merge with the index: one search rules out every wanted id below the stored one that it
  // finds, which for a client that counts upwards is all of its ids.
  std::vector<std::optional<JobRecord>> found(request_ids.size());
  std::string stored;
  JobId stored_job = 0;
  for (const size_t index : order) {
    const std::string_view wanted = request_ids[index];
    if (stored < wanted) {
      Query next = db.Select(
          "SELECT request_id, id FROM jobs WHERE request_id >= ? ORDER BY request_id LIMIT 1",
          wanted);
      if (!next.Next()) break;
      stored = next.Blob(0);
      stored_job = next.Int(1);
    }
    if (stored == wanted) found[index] = ReadJob(db, stored_job);
  }
  return found;
}

}  // namespace cleave::sqlite
