#include "server/store/postgres/upkeep.h"

#include <algorithm>
#include <utility>

#include "server/store/rules.h"

namespace cleave::postgres {

void Upkeep::Delete(JobId id) {
  db_.Transact([&] {
    const Rows job = db_.Run("SELECT state FROM jobs WHERE id = $1 FOR UPDATE", {id});
    if (job.empty()) throw NoSuchJob(id);
    const Rows child = db_.Run("SELECT min(child) FROM dependencies WHERE parent = $1", {id});
    CheckDeletable(id, static_cast<State>(job.Int()), child.Int());
    Remove({id});
  });
}

bool Upkeep::Tidy(Time cutoff) {
  Vacuum();
  bool more = Expire(cutoff);
  more |= RemoveSpentParts();
  more |= PurgeBulk();
  more |= blobs_.Purge(db_);
  if (!more) MergeCounts();
  return more;
}

// In a statement after the one that took the locks, so that it sees every dependant.
int64_t Upkeep::Remove(const std::vector<JobId>& locked) {
  if (locked.empty()) return 0;
  return db_
      .Run(R"sql(
        WITH gone AS (
          DELETE FROM jobs
          WHERE id = ANY($1) AND NOT EXISTS (SELECT FROM dependencies WHERE parent = id)
          RETURNING id, bulky),
        noted AS (INSERT INTO removed SELECT id FROM gone WHERE bulky <> 0)
        SELECT count(*) FROM gone)sql",
           {Value::Array(locked)})
      .Int();
}

bool Upkeep::Expire(Time cutoff) {
  const auto limit = std::clamp<int64_t>(2 * std::exchange(added_, 0), 1000, 10'000);
  Time reached;
  db_.Transact([&] {
    const Rows expired = db_.Run(R"sql(
      SELECT id, end_time FROM jobs
      WHERE end_time >= $1 AND end_time < $2 AND part_of IS NULL
        AND NOT EXISTS (SELECT FROM dependencies WHERE parent = id)
      ORDER BY end_time LIMIT $3 FOR UPDATE SKIP LOCKED)sql",
                                 {expired_to_, cutoff, limit});
    Remove(expired.Ints());
    if (expired.size() == limit) reached = Time(Time::duration(expired.Int(expired.size() - 1, 1)));
  });
  expired_to_ = reached;
  return reached != Time();
}

bool Upkeep::RemoveSpentParts() {
  // The recursion hops from one job to the next in the index, past all the parts of a running one.
  return Remove(db_.Run(R"sql(
    WITH RECURSIVE wholes(whole) AS (
      SELECT min(part_of) FROM jobs WHERE part_of > 0 UNION ALL
      SELECT (SELECT min(part_of) FROM jobs WHERE part_of > whole) FROM wholes WHERE whole > 0)
    SELECT id FROM wholes, LATERAL (SELECT id FROM jobs WHERE part_of = whole AND state >= 3) AS p
    WHERE NOT EXISTS (SELECT FROM unfinished WHERE id = whole AND state = 2) LIMIT 256)sql")
                    .Ints()) > 0;
}

bool Upkeep::PurgeBulk() {
  return db_.Run(R"sql(
    WITH batch AS (
      SELECT ARRAY(SELECT job FROM removed ORDER BY job LIMIT 128 FOR UPDATE SKIP LOCKED) AS jobs),
    runs AS (
      DELETE FROM item_runs WHERE ctid = ANY(ARRAY(
        SELECT r.ctid FROM batch, item_runs r WHERE job = ANY(jobs) LIMIT 256)) RETURNING job),
    logs AS (
      DELETE FROM log_chunks WHERE ctid = ANY(ARRAY(
        SELECT l.ctid FROM batch, log_chunks l WHERE job = ANY(jobs) LIMIT 256)) RETURNING job),
    doomed AS (UPDATE blobs SET job = 0 FROM batch WHERE job = ANY(jobs)),
    purged AS (
      DELETE FROM removed USING batch WHERE job = ANY(jobs)
        AND (SELECT count(*) FROM runs) < 256 AND (SELECT count(*) FROM logs) < 256)
    SELECT cardinality(jobs)::bigint FROM batch)sql")
             .Int() > 0;
}

// Takes over the counts of connections that have closed.
void Upkeep::MergeCounts() {
  db_.Run(R"sql(
    WITH left_behind AS (
      DELETE FROM backlogs WHERE ctid = ANY(ARRAY(
        SELECT ctid FROM backlogs WHERE NOT EXISTS (SELECT FROM pg_stat_get_activity(backend::int))
        FOR UPDATE SKIP LOCKED))
      RETURNING *)
    INSERT INTO backlogs AS b
    SELECT pg_backend_pid(), sum(queued), sum(waiting), pool, kind FROM left_behind
    GROUP BY pool, kind
    ON CONFLICT (pool, kind, backend) DO UPDATE
    SET queued = b.queued + excluded.queued, waiting = b.waiting + excluded.waiting)sql");
}

// Autovacuum comes by once a minute, and until then every claim would wade through the dead rows.
void Upkeep::Vacuum() {
  constexpr uint64_t kVacuumEvery = 50'000;
  constexpr int kSlowness = 10;
  if (rescheduled_ < kVacuumEvery || vacuuming_.exchange(true)) return;
  rescheduled_ = 0;
  vacuum_ = Thread({.name = "vacuum"}, [this] {
    try {
      server_.WithForLong([](Connection& db) {
        db.Execute("VACUUM (SKIP_LOCKED) unfinished, reviews, backlogs", kSlowness);
      });
    } catch (const Refusal&) {  // NOLINT(bugprone-empty-catch): autovacuum remains.
    }
    vacuuming_ = false;
  });
}

}  // namespace cleave::postgres
