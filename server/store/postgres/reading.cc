#include "server/store/postgres/reading.h"

#include <algorithm>
#include <unordered_map>

#include <fmt/format.h>

#include "server/store/encoding.h"
#include "server/store/rules.h"

namespace cleave::postgres {
namespace {

// A page looks at no more jobs than this, which is some tens of milliseconds.
constexpr int64_t kScanLimit = 50'000;

// The columns of `jobs` that JobAt reads, which come first in a row.
constexpr const char* kJobColumns = "id, revision, request_id, spec, status";
constexpr int kAfterJobColumns = 5;

JobRecord JobAt(const Rows& rows, int row) {
  JobRecord job =
      DecodeJob(rows.Int(row, 0), rows.Text(row, 2), rows.Text(row, 3), rows.Text(row, 4));
  job.revision = rows.Int(row, 1);
  return job;
}

// A row of kJobColumns and `output`, as Get returns it.
JobRecord WithOutput(const Rows& rows, int row) {
  JobRecord job = JobAt(rows, row);
  job.input = {.size = job.input.size};
  Bytes& output = job.status.output;
  if (PlaceOf(output) == Place::kRow) output.data = rows.Text(row, kAfterJobColumns);
  return job;
}

// An encoded spec holds its pool, kind and labels as they are, so the database can rule most jobs
// out without decoding them.
std::vector<std::string_view> Needles(const JobQuery& query) {
  std::vector<std::string_view> needles = {query.pool, query.kind};
  for (const auto& [key, value] : query.labels) needles.insert(needles.end(), {key, value});
  std::erase(needles, "");
  return needles;
}

// Of the newest `kScanLimit` rows of `source` below $1: those that may match, and the last one.
std::string ListSql(std::string_view source) {
  return fmt::format(R"sql(
    SELECT {0}, place FROM (
      SELECT {0}, state, part_of, row_number() OVER (ORDER BY id DESC) AS place
      FROM {1} AND id < $1 ORDER BY id DESC LIMIT {2}) AS scanned
    WHERE place = {2} OR part_of IS NULL AND $2 IN (state, -1) AND (
      cardinality($3) = 0 OR NOT EXISTS (SELECT FROM unnest($3) n WHERE position(n IN spec) = 0))
    LIMIT $4)sql",
                     kJobColumns, source, kScanLimit);
}

}  // namespace

std::vector<JobRecord> ReadHeldJobs(Connection& db, std::span<const JobId> ids,
                                    std::span<const int64_t> claims) {
  static const std::string sql = fmt::format(R"sql(
    SELECT {}, claim FROM unnest($1, $2) WITH ORDINALITY AS w(id, claim, place) JOIN jobs USING (id)
    WHERE claim = (SELECT u.claim FROM unfinished u WHERE u.id = w.id) ORDER BY place)sql",
                                             kJobColumns);
  const Rows rows = db.Run(sql.c_str(), {Value::Array(ids), Value::Array(claims)});
  std::vector<JobRecord> jobs(rows.size());
  for (int row = 0; row < rows.size(); ++row) {
    jobs[row] = JobAt(rows, row);
    jobs[row].claim = rows.Int(row, kAfterJobColumns);
  }
  return jobs;
}

std::optional<JobRecord> GetJob(Connection& db, JobId id) {
  static const std::string sql =
      fmt::format("SELECT {}, output FROM jobs WHERE id = $1", kJobColumns);
  const Rows rows = db.Run(sql.c_str(), {id});
  return rows.empty() ? std::nullopt : std::optional(WithOutput(rows, 0));
}

std::vector<std::optional<JobRecord>> FindRequests(Connection& db,
                                                   std::span<const std::string_view> request_ids) {
  static const std::string sql =
      fmt::format("SELECT {}, output FROM jobs WHERE request_id = ANY($1)", kJobColumns);
  const Rows rows = db.Run(sql.c_str(), {Value::Array(request_ids)});
  std::unordered_map<std::string_view, int> row_of;
  for (int row = 0; row < rows.size(); ++row) row_of[rows.Text(row, 2)] = row;
  std::vector<std::optional<JobRecord>> jobs(request_ids.size());
  for (size_t i = 0; i < jobs.size() && !rows.empty(); ++i) {
    const auto found = row_of.find(request_ids[i]);
    if (found != row_of.end()) jobs[i] = WithOutput(rows, found->second);
  }
  return jobs;
}

std::vector<JobRecord> ChangedJobs(Connection& db, std::span<const Sharing::Seen> jobs) {
  static const std::string sql = fmt::format(R"sql(
    SELECT {}, output FROM unnest($1, $2) AS seen(id, known) LEFT JOIN jobs USING (id)
    WHERE revision IS DISTINCT FROM known)sql",
                                             kJobColumns);
  const Rows rows = db.Run(sql.c_str(), {Value::Array(jobs, &Sharing::Seen::id),
                                         Value::Array(jobs, &Sharing::Seen::revision)});
  std::vector<JobRecord> changed(rows.size());
  for (int row = 0; row < rows.size(); ++row) {
    const bool gone = rows.Text(row, 3).empty();
    changed[row] = gone ? JobRecord{.id = rows.Int(row)} : WithOutput(rows, row);
  }
  return changed;
}

JobPage ListJobs(Connection& db, const JobQuery& query) {
  static const std::string all = ListSql("jobs WHERE true");
  static const std::string unfinished = ListSql(
      "(SELECT id FROM unfinished WHERE state = $2) AS few JOIN jobs USING (id) WHERE true");
  const Rows rows = db.Run((query.state && !IsFinal(*query.state) ? unfinished : all).c_str(),
                           {query.before > 0 ? query.before : INT64_MAX,
                            query.state ? static_cast<int64_t>(*query.state) : -1,
                            Value::Array(Needles(query)), query.limit + 1});
  JobPage page;
  for (int row = 0; row < rows.size(); ++row) {
    if (static_cast<size_t>(row) == query.limit) {
      page.next = rows.Int(row) + 1;
      break;
    }
    JobRecord job = JobAt(rows, row);
    if (rows.Int(row, kAfterJobColumns) == kScanLimit) page.next = job.id;
    if (IsListed(job, query)) page.jobs.push_back(AsListed(std::move(job)));
  }
  return page;
}

Bytes ReadInput(Connection& db, JobId id) {
  static const std::string sql =
      fmt::format("SELECT {}, input FROM jobs WHERE id = $1", kJobColumns);
  const Rows rows = db.Run(sql.c_str(), {id});
  if (rows.empty()) throw NoSuchJob(id);
  Bytes input = JobAt(rows, 0).input;
  if (PlaceOf(input) == Place::kRow) input.data = rows.Text(0, kAfterJobColumns);
  return input;
}

std::vector<ItemRun> ReadItems(Connection& db, JobId id, ItemCursor cursor, uint64_t max_bytes) {
  constexpr const char* kSql = R"sql(
    SELECT sequence, first, past_last, failed, size, blob, checksum, data FROM (
      SELECT *, sum(size) OVER (ORDER BY {0}) - size AS bytes_before FROM item_runs
      WHERE job = $1 AND {0} > $2 ORDER BY {0} LIMIT 1024) AS runs
    WHERE bytes_before <= $3 AND EXISTS (SELECT FROM jobs WHERE id = $1))sql";
  static const std::string as_finished = fmt::format(kSql, "sequence");
  static const std::string in_order = fmt::format(kSql, "past_last");
  const Rows rows = db.Run((cursor.unordered ? as_finished : in_order).c_str(),
                           {id, std::min<uint64_t>(cursor.position, INT64_MAX), max_bytes});
  std::vector<ItemRun> runs(rows.size());
  for (int row = 0; row < rows.size(); ++row) {
    const auto number = [&](int column) { return static_cast<uint64_t>(rows.Int(row, column)); };
    runs[row] = {.first = number(1),
                 .count = number(2) - number(1),
                 .sequence = number(0),
                 .failed = number(3) != 0,
                 .packed = {.size = number(4),
                            .data = std::string(rows.Text(row, 7)),
                            .blob = rows.Int(row, 5),
                            .checksum = number(6)}};
  }
  return runs;
}

std::vector<LogChunk> ReadLog(Connection& db, JobId id, uint32_t attempt, uint64_t offset) {
  const Rows rows = db.Run(R"sql(
    SELECT attempt, start, data FROM log_chunks
    WHERE job = $1 AND (attempt, start) >= ($2, $3) AND EXISTS (SELECT FROM jobs WHERE id = $1)
    ORDER BY attempt, start LIMIT 64)sql",
                           {id, attempt, std::min<uint64_t>(offset, INT64_MAX)});
  std::vector<LogChunk> chunks(rows.size());
  for (int row = 0; row < rows.size(); ++row) {
    chunks[row] = {static_cast<uint32_t>(rows.Int(row, 0)), static_cast<uint64_t>(rows.Int(row, 1)),
                   std::string(rows.Text(row, 2))};
  }
  return chunks;
}

}  // namespace cleave::postgres
