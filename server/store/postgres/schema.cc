#include "server/store/postgres/schema.h"

#include <fmt/format.h>

#include "server/jobs/refusal.h"

namespace cleave::postgres {
namespace {

constexpr int64_t kFormatVersion = 1;

// The SQL in this folder spells states as numbers, since a partial index needs a literal.
static_assert(State::kWaiting == State{0} && State::kQueued == State{1} &&
              State::kRunning == State{2} && State::kSucceeded == State{3});

constexpr const char* kTables = R"sql(
CREATE SCHEMA IF NOT EXISTS cleave;
CREATE TABLE format(version bigint NOT NULL);
CREATE TABLE nodes(id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, expires timestamptz);
CREATE TABLE paused(pool bytea PRIMARY KEY);

-- All that a job which arrives finished writes. `bulky` says that it has runs, a log or blobs.
CREATE SEQUENCE job_ids;
CREATE TABLE jobs(
  id bigint PRIMARY KEY, revision bigint, state bigint, bulky bigint, end_time bigint,
  part_of bigint, request_id bytea, spec bytea, status bytea, input bytea, output bytea)
  WITH (autovacuum_vacuum_scale_factor = 0.05, autovacuum_vacuum_cost_delay = 0);
CREATE UNIQUE INDEX ON jobs(request_id) WHERE request_id IS NOT NULL;
CREATE INDEX ON jobs(end_time) WHERE end_time IS NOT NULL AND part_of IS NULL;
CREATE INDEX ON jobs(part_of) WHERE part_of IS NOT NULL;
ALTER TABLE jobs ALTER input SET STORAGE EXTERNAL, ALTER output SET STORAGE EXTERNAL;

-- `holder` is a node or 0, `since` when the job joined its queue, `due` its wake time or 0 once that
-- has come, and `blocked` whether it still waits for other jobs.
CREATE TABLE unfinished(
  id bigint PRIMARY KEY, claim bigint, holder bigint, state bigint, priority bigint, since bigint,
  due bigint, blocked bigint, pool bytea, kind bytea)
  WITH (autovacuum_vacuum_scale_factor = 0.01, vacuum_truncate = false, vacuum_index_cleanup = on);
CREATE INDEX ON unfinished(holder) WHERE holder <> 0;
CREATE INDEX ON unfinished(due, id) WHERE holder = 0 AND state <> 1 AND blocked = 0;
CREATE INDEX ON unfinished(pool, kind, id) WHERE holder = 0 AND state = 1;
CREATE INDEX ON unfinished(pool, kind, priority DESC, id) WHERE holder = 0 AND state = 1;
CREATE INDEX ON unfinished(pool, kind, since) WHERE holder = 0 AND state = 1;

-- For as long as the child is unfinished. A review asks whether it is still blocked; leaving a note
-- spares a commit from locking the rows of other nodes' jobs.
CREATE TABLE dependencies(child bigint, parent bigint, PRIMARY KEY(child, parent));
CREATE INDEX ON dependencies(parent);
CREATE TABLE reviews(id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, child bigint);

-- Counts the free rows of `unfinished`. Each connection adds to rows of its own, so that none waits.
CREATE TABLE backlogs(
  backend bigint, queued bigint, waiting bigint, pool bytea, kind bytea,
  PRIMARY KEY(pool, kind, backend)) WITH (fillfactor = 20);
CREATE FUNCTION count_backlogs() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE sign bigint := TG_ARGV[0];
BEGIN
  INSERT INTO cleave.backlogs AS b
  SELECT pg_backend_pid(), sign * sum((state = 1)::int), sign * sum((state = 0)::int), pool, kind
  FROM changed WHERE holder = 0 GROUP BY pool, kind
  ON CONFLICT (pool, kind, backend) DO UPDATE
  SET queued = b.queued + excluded.queued, waiting = b.waiting + excluded.waiting;
  RETURN NULL;
END $$;
CREATE TRIGGER added AFTER INSERT ON unfinished REFERENCING NEW TABLE AS changed
  EXECUTE FUNCTION count_backlogs('1');
CREATE TRIGGER changed_to AFTER UPDATE ON unfinished REFERENCING NEW TABLE AS changed
  EXECUTE FUNCTION count_backlogs('1');
CREATE TRIGGER changed_from AFTER UPDATE ON unfinished REFERENCING OLD TABLE AS changed
  EXECUTE FUNCTION count_backlogs('-1');
CREATE TRIGGER removed AFTER DELETE ON unfinished REFERENCING OLD TABLE AS changed
  EXECUTE FUNCTION count_backlogs('-1');

-- What is bulky outlives its job: `removed` lists the jobs that are still to be purged of it.
CREATE TABLE removed(job bigint PRIMARY KEY);
CREATE TABLE item_runs(
  job bigint, sequence bigint, first bigint, past_last bigint, failed bigint, size bigint,
  blob bigint, checksum bigint, data bytea, PRIMARY KEY(job, past_last), UNIQUE(job, sequence));
CREATE TABLE log_chunks(
  job bigint, attempt bigint, start bigint, data bytea, PRIMARY KEY(job, attempt, start));

-- `job` is NULL until a commit refers to the blob, and 0 once it is to be purged.
CREATE TABLE blobs(
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, job bigint, saved timestamptz DEFAULT now());
CREATE INDEX ON blobs(job);
CREATE TABLE blob_chunks(blob bigint, start bigint, data bytea, PRIMARY KEY(blob, start));
ALTER TABLE item_runs ALTER data SET STORAGE EXTERNAL;
ALTER TABLE blob_chunks ALTER data SET STORAGE EXTERNAL;
)sql";

}  // namespace

void EnsureSchema(Connection& db) {
  db.Transact([&] {
    // Each index is synced as it is made, and other nodes wait for that.
    constexpr int kSlowness = 20;
    // "CLVE"
    db.Execute("SET LOCAL lock_timeout = 0; SELECT pg_advisory_xact_lock(x'434c5645'::int)",
               kSlowness);
    if (db.Run("SELECT FROM pg_tables WHERE schemaname = 'cleave' AND tablename = 'format'")
            .empty()) {
      db.Execute(kTables, kSlowness);
      db.Run("INSERT INTO format VALUES ($1)", {kFormatVersion});
    }
    if (const int64_t version = db.Run("SELECT version FROM format").Int();
        version > kFormatVersion) {
      throw Refusal(Refusal::Reason::kStoreUnavailable,
                    fmt::format("the database has format version {}, and this cleaved knows up to "
                                "{}; run a newer cleaved",
                                version, kFormatVersion));
    }
  });
}

}  // namespace cleave::postgres
