#include "server/store/sqlite/schedule.h"

#include <algorithm>
#include <string>
#include <utility>

#include "server/store/sqlite/job_rows.h"
#include "server/store/sqlite/upkeep.h"

namespace cleave::sqlite {
namespace {

// None once any parent has failed or is gone, since the job then needs a decision at once.
int64_t CountBlockers(Connection& db, JobId id) {
  return *db.SelectInt(
      "SELECT sum(state < 3) * min(coalesce(state <= 3, 0)) "
      "FROM dependencies LEFT JOIN jobs ON id = parent WHERE child = ?",
      id);
}

void ScheduleUnfinished(Connection& db, const JobWrite& write) {
  const JobRecord& job = write.record;
  const JobSpec& spec = *job.spec;
  if (write.is_new) {
    for (const JobId parent : spec.dependencies()) {
      db.Run("INSERT OR IGNORE INTO dependencies VALUES (?, ?)", job.id, parent);
    }
  }
  const bool held = !write.release;
  const bool waiting = job.status.state == State::kWaiting;
  const Time since = job.status.queue_time();
  const Time due = waiting ? job.status.wake_time : Time();
  const int64_t blockers = waiting && spec.has_dependencies() ? CountBlockers(db, job.id) : 0;
  // OR FAIL, here and below, spares SQLite a journal for undoing the statement alone.
  if (write.is_new) {
    db.Run("INSERT OR FAIL INTO unfinished VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", job.id,
           spec.pool, spec.kind, spec.priority, job.claim, held, job.status.state, since, due,
           blockers);
  } else {
    db.Run(
        "UPDATE OR FAIL unfinished SET held = ?, state = ?, since = ?, due = ?, blockers = ? "
        "WHERE id = ?",
        held, job.status.state, since, due, blockers, job.id);
  }
}

void Unschedule(Connection& db, const JobRecord& job) {
  db.Run("DELETE FROM unfinished WHERE id = ?", job.id);
  for (const JobId child :
       db.SelectInts("SELECT child FROM dependencies WHERE parent = ?", job.id)) {
    db.Run("UPDATE unfinished SET blockers = iif(?, max(blockers - 1, 0), 0) WHERE id = ?",
           job.status.state == State::kSucceeded, child);
  }
  if (!job.spec->has_dependencies()) return;
  for (const JobId parent :
       db.SelectInts("DELETE FROM dependencies WHERE child = ? RETURNING parent", job.id)) {
    ReviewExpiry(db, parent);
  }
}

}  // namespace

bool IsCurrent(Connection& db, const JobRecord& job) {
  return db.SelectInt("SELECT claim FROM unfinished WHERE id = ?", job.id) == job.claim;
}

void Reschedule(Connection& db, const JobWrite& write) {
  if (!IsFinal(write.record.status.state)) {
    ScheduleUnfinished(db, write);
  } else if (!write.is_new) {
    Unschedule(db, write.record);
  }
}

void ReleaseAll(Connection& db) { db.Run("UPDATE OR FAIL unfinished SET held = 0 WHERE held = 1"); }

std::optional<JobRecord> Take(Connection& db, JobId id) {
  if (db.Run("UPDATE OR FAIL unfinished SET held = 1, claim = claim + 1 WHERE id = ?", id) == 0) {
    return std::nullopt;
  }
  return ReadJobRow(db, id);
}

std::vector<JobId> FrontOfBacklog(Connection& db, const ClaimRequest& request) {
  static constexpr const char* kByPriority =
      "SELECT -priority, id FROM unfinished INDEXED BY queue_by_priority "
      "WHERE held = 0 AND state = 1 AND pool = ? AND kind = ? ORDER BY priority DESC, id LIMIT ?";
  static constexpr const char* kById =
      "SELECT 0, id FROM unfinished INDEXED BY queue_by_id "
      "WHERE held = 0 AND state = 1 AND pool = ? AND kind = ? ORDER BY id LIMIT ?";
  // Each job's rank, where lower goes first, and its id.
  std::vector<std::pair<int64_t, JobId>> ranked;
  for (const std::string& kind : request.kinds) {
    Query row =
        db.Select(request.by_priority ? kByPriority : kById, request.pool, kind, request.limit);
    while (row.Next()) ranked.emplace_back(row.Int(0), row.Int(1));
  }
  std::ranges::sort(ranked);
  std::vector<JobId> ids(std::min(request.limit, ranked.size()));
  for (size_t i = 0; i < ids.size(); ++i) ids[i] = ranked[i].second;
  return ids;
}

std::vector<JobId> DueJobs(Connection& db, Time now, size_t limit) {
  // Once their times are all 0, the index has the due jobs in order of id.
  db.Run(
      "UPDATE OR FAIL unfinished INDEXED BY due_jobs SET due = 0 "
      "WHERE held = 0 AND state <> 1 AND due > 0 AND due <= ?",
      now);
  return db.SelectInts(
      "SELECT id FROM unfinished INDEXED BY due_jobs "
      "WHERE held = 0 AND state <> 1 AND due = 0 AND blockers = 0 ORDER BY id LIMIT ?",
      limit);
}

bool AnyDue(Connection& db, Time now) {
  return db
      .SelectInt(R"sql(
    SELECT 1 FROM unfinished INDEXED BY due_jobs
    WHERE held = 0 AND state <> 1 AND due > 0 AND due <= ?
    UNION ALL
    SELECT 1 FROM unfinished INDEXED BY due_jobs
    WHERE held = 0 AND state <> 1 AND due = 0 AND blockers = 0)sql",
                 now)
      .has_value();
}

void Unpark(Connection& db) {
  db.Run(
      "UPDATE OR FAIL unfinished INDEXED BY due_jobs SET due = 0 "
      "WHERE held = 0 AND state <> 1 AND due = ?",
      kParked);
}

std::vector<Backlog> Backlogs(Connection& db) {
  std::vector<Backlog> backlogs;
  Query row = db.Select(R"sql(
    SELECT pool, kind, queued, waiting, (
      SELECT min(since) FROM unfinished INDEXED BY queue_by_age
      WHERE held = 0 AND state = 1 AND pool = backlogs.pool AND kind = backlogs.kind)
    FROM backlogs WHERE queued + waiting > 0)sql");
  while (row.Next()) {
    Backlog& backlog = backlogs.emplace_back();
    backlog.pool = row.Blob(0);
    backlog.kind = row.Blob(1);
    backlog.queued = row.Int(2);
    backlog.waiting = row.Int(3);
    backlog.oldest_queued = row.TimeAt(4);
  }
  return backlogs;
}

std::optional<JobId> Dependant(Connection& db, JobId id) {
  return db.SelectInt("SELECT child FROM dependencies WHERE parent = ? LIMIT 1", id);
}

}  // namespace cleave::sqlite
