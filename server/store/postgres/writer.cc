#include "server/store/postgres/writer.h"

#include <algorithm>

#include <fmt/format.h>

#include "server/store/postgres/commit.h"
#include "server/store/postgres/reading.h"
#include "server/store/rules.h"

namespace cleave::postgres {
namespace {

// Gives node $1 the jobs that `choice` has locked and lists as (id, rank), and returns them by
// rank.
std::string TakeSql(std::string_view choice) {
  return fmt::format(R"sql(
    WITH chosen(id, rank) AS MATERIALIZED ({}),
    taken AS (
      UPDATE unfinished u SET holder = $1, claim = claim + 1 FROM chosen WHERE u.id = chosen.id
      RETURNING u.id, claim, rank)
    SELECT id, claim FROM taken ORDER BY rank, id)sql",
                     choice);
}

// The first $4 queued jobs of pool $2, from the front of each of `kinds`.
std::string FrontSql(std::string_view kinds, std::string_view order, std::string_view rank) {
  return TakeSql(fmt::format(R"sql(
    SELECT id, rank FROM {} AS k(name), LATERAL (
      SELECT id, {} AS rank FROM unfinished
      WHERE holder = 0 AND state = 1 AND pool = $2 AND kind = k.name
      ORDER BY {} LIMIT $4 FOR UPDATE SKIP LOCKED) AS front
    ORDER BY rank, id LIMIT $4)sql",
                             kinds, rank, order));
}

// A blocked job is let go when all that it waits for have succeeded, or one never will.
constexpr const char* kReview = R"sql(
  WITH notes AS (
    DELETE FROM reviews WHERE id = ANY(ARRAY(
      SELECT id FROM reviews ORDER BY id LIMIT 1024 FOR UPDATE SKIP LOCKED))
    RETURNING child)
  UPDATE unfinished u SET blocked = 0 WHERE id = ANY(ARRAY(SELECT child FROM notes)) AND blocked = 1
    AND (SELECT bool_and(j.state = 3) OR bool_or(coalesce(j.state, 4) > 3)
         FROM dependencies LEFT JOIN jobs j ON j.id = parent WHERE child = u.id))sql";

// Once their times are all 0, the index has the due jobs in order of id.
constexpr const char* kWake = R"sql(
  UPDATE unfinished SET due = 0 WHERE id = ANY(ARRAY(
    SELECT id FROM unfinished WHERE holder = 0 AND state <> 1 AND blocked = 0
      AND due BETWEEN $1 AND $2 ORDER BY due LIMIT $3 FOR UPDATE SKIP LOCKED))
  RETURNING id)sql";
constexpr int kWakeLimit = 10'000;

}  // namespace

std::vector<JobId> Writer::ReserveIds(size_t count) {
  return db_.Run("SELECT nextval('job_ids') FROM generate_series(1, $1)", {count}).Ints();
}

std::vector<std::optional<JobRecord>> Writer::FindRequests(
    std::span<const std::string_view> request_ids) {
  return postgres::FindRequests(db_, request_ids);
}

std::vector<JobId> Writer::Commit(std::span<const JobWrite> writes) {
  const int64_t node = lease_.node();
  Writes won;
  db_.Transact([&] {
    // A transaction with an id writes its commit, which a standby or a full disk would refuse.
    if (writes.empty()) db_.Run("SELECT pg_current_xact_id()");
    won = ApplyWrites(db_, writes, node);
  });
  std::ranges::sort(won);
  std::vector<JobId> skipped;
  for (const JobWrite& write : writes) {
    const JobId id = write.record.id;
    const bool applied = std::ranges::binary_search(won, &write);
    const bool final = IsFinal(write.record.status.state);
    if (!applied) skipped.push_back(id);
    if (applied && !final && !write.release) {
      lease_.Hold(id);
    } else if (!write.is_new) {
      lease_.Drop(id);
    }
    ForEachBytes(write, [&](const Bytes& b) { applied ? blobs_.Keep(b) : blobs_.Discard(b); });
    upkeep_.Count(write.is_new ? 1 : 0, write.is_new && final ? 0 : 1);
  }
  return skipped;
}

std::vector<JobRecord> Writer::Claim(const ClaimRequest& request) {
  static const std::string by_id = FrontSql("unnest($3)", "pool, kind, id", "0");
  static const std::string by_priority = FrontSql("unnest($3)", "priority DESC, id", "-priority");
  return Take(request.by_priority ? by_priority : by_id,
              {lease_.node(), request.pool, Value::Array(request.kinds), request.limit});
}

std::vector<JobRecord> Writer::ClaimVictims(std::string_view pool, bool by_priority, size_t limit) {
  constexpr const char* kKinds = "(SELECT DISTINCT kind FROM backlogs WHERE pool = $3)";
  static const std::string oldest = FrontSql(kKinds, "pool, kind, id", "0");
  static const std::string least_urgent = FrontSql(kKinds, "priority, id", "priority");
  return Take(by_priority ? least_urgent : oldest, {lease_.node(), pool, pool, limit});
}

std::vector<JobRecord> Writer::ClaimDue(Time now, size_t limit) {
  static const std::string sql = TakeSql(R"sql(
    SELECT id, 0 FROM unfinished WHERE holder = 0 AND state <> 1 AND blocked = 0 AND due = 0
    ORDER BY due, id LIMIT $2 FOR UPDATE SKIP LOCKED)sql");
  const Rows work = db_.Run(R"sql(
    SELECT (SELECT min(id) FROM reviews), (
      SELECT id FROM unfinished WHERE holder = 0 AND state <> 1 AND blocked = 0 AND due <= $1
      ORDER BY due LIMIT 1))sql",
                            {now});
  if (work.Int(0, 0) == 0 && work.Int(0, 1) == 0) return {};
  if (work.Int(0, 0) != 0) db_.Transact([&] { db_.Run(kReview); });
  db_.Run(kWake, {1, now, kWakeLimit});
  return Take(sql, {lease_.node(), limit});
}

std::optional<JobRecord> Writer::Seize(JobId id) {
  static const std::string sql = TakeSql("SELECT id, 0 FROM unfinished WHERE id = $2 FOR UPDATE");
  for (;;) {
    const Rows taken = db_.Run(sql.c_str(), {lease_.node(), id});
    if (taken.empty()) return std::nullopt;
    if (std::vector<JobRecord> jobs = Hold(taken); !jobs.empty()) return std::move(jobs.front());
  }
}

std::vector<JobRecord> Writer::ClaimFree(std::span<const JobId> ids) {
  static const std::string sql = TakeSql(
      "SELECT id, 0 FROM unfinished WHERE id = ANY($2) AND holder + 0 = 0 FOR UPDATE SKIP LOCKED");
  return Take(sql, {lease_.node(), Value::Array(ids)});
}

void Writer::Unpark() {
  while (!db_.Run(kWake, {kParked, kParked, kWakeLimit}).empty()) {
  }
}

std::vector<Backlog> Writer::Backlogs() {
  const Rows rows = db_.Run(R"sql(
    SELECT pool, kind, sum(queued)::bigint, sum(waiting)::bigint, (
      SELECT min(since) FROM unfinished u
      WHERE holder = 0 AND state = 1 AND u.pool = b.pool AND u.kind = b.kind)
    FROM backlogs b GROUP BY pool, kind HAVING sum(queued + waiting) > 0)sql");
  std::vector<Backlog> backlogs(rows.size());
  for (int row = 0; row < rows.size(); ++row) {
    backlogs[row] = {std::string(rows.Text(row, 0)), std::string(rows.Text(row, 1)),
                     static_cast<uint64_t>(rows.Int(row, 2)),
                     static_cast<uint64_t>(rows.Int(row, 3)),
                     Time(Time::duration(rows.Int(row, 4)))};
  }
  return backlogs;
}

void Writer::SetPaused(std::string_view pool, bool paused) {
  db_.Run(paused ? "INSERT INTO paused VALUES ($1) ON CONFLICT DO NOTHING"
                 : "DELETE FROM paused WHERE pool = $1",
          {pool});
}

std::vector<std::string> Writer::PausedPools() {
  const Rows rows = db_.Run("SELECT pool FROM paused");
  std::vector<std::string> pools(rows.size());
  for (int row = 0; row < rows.size(); ++row) pools[row] = rows.Text(row, 0);
  return pools;
}

std::vector<JobRecord> Writer::Changed(std::span<const Seen> jobs) {
  return ChangedJobs(db_, jobs);
}

// In a statement of its own, because the last holder may have written since the first began. By now
// another node may even have taken a job away again, and ended it.
std::vector<JobRecord> Writer::Hold(const Rows& taken) {
  if (taken.empty()) return {};
  std::vector<JobRecord> jobs = ReadHeldJobs(db_, taken.Ints(), taken.Ints(1));
  for (const JobRecord& job : jobs) lease_.Hold(job.id);
  upkeep_.Count(0, jobs.size());
  return jobs;
}

}  // namespace cleave::postgres
