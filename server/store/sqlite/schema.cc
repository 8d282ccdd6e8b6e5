#include "server/store/sqlite/schema.h"

#include <array>
#include <span>
#include <stdexcept>

#include <fmt/format.h>

namespace cleave::sqlite {
namespace {

// "CLVE"
constexpr int64_t kApplicationId = 0x434c5645;

// The SQL in this folder spells states as numbers, since a partial index needs a literal.
static_assert(State::kWaiting == State{0} && State::kQueued == State{1} &&
              State::kSucceeded == State{3});

constexpr const char* kTables = R"sql(
CREATE TABLE totals(last_id INTEGER, commits INTEGER, blob_bytes INTEGER);
INSERT INTO totals VALUES (0, 0, 0);

CREATE TABLE paused(pool BLOB PRIMARY KEY) WITHOUT ROWID;

-- All that a job which arrives finished writes for itself is this row and its request id.
CREATE TABLE jobs(
  id INTEGER PRIMARY KEY, state INTEGER, end_time INTEGER, request_id BLOB, spec BLOB, status BLOB);
CREATE UNIQUE INDEX jobs_by_request ON jobs(request_id) WHERE request_id IS NOT NULL;

-- The hash of each pool, kind, label and final state that occurs in a block.
CREATE TABLE terms(hash INTEGER, block INTEGER, PRIMARY KEY(hash, block)) WITHOUT ROWID;
CREATE INDEX terms_by_block ON terms(block);

-- Retention has nothing to do in a block until its cutoff passes `earliest_end`.
CREATE TABLE expiry(block INTEGER PRIMARY KEY, earliest_end INTEGER);
CREATE INDEX expiry_by_time ON expiry(earliest_end);

-- `since` is when the job joined its queue, `due` its wake time or 0 once that has come, and
-- `blockers` how many jobs it still waits for.
CREATE TABLE unfinished(
  id INTEGER PRIMARY KEY, pool BLOB, kind BLOB, priority INTEGER, claim INTEGER, held INTEGER,
  state INTEGER, since INTEGER, due INTEGER, blockers INTEGER);
CREATE INDEX held_jobs ON unfinished(id) WHERE held = 1;
CREATE INDEX due_jobs ON unfinished(due, blockers) WHERE held = 0 AND state <> 1;
CREATE INDEX queue_by_id ON unfinished(pool, kind) WHERE held = 0 AND state = 1;
CREATE INDEX queue_by_priority ON unfinished(pool, kind, priority DESC) WHERE held = 0 AND state = 1;
CREATE INDEX queue_by_age ON unfinished(pool, kind, since) WHERE held = 0 AND state = 1;

-- For as long as the child is unfinished.
CREATE TABLE dependencies(child INTEGER, parent INTEGER, PRIMARY KEY(child, parent)) WITHOUT ROWID;
CREATE INDEX dependencies_by_parent ON dependencies(parent);

-- Counts the free rows of `unfinished`.
CREATE TABLE backlogs(
  pool BLOB, kind BLOB, queued INTEGER, waiting INTEGER, PRIMARY KEY(pool, kind)) WITHOUT ROWID;
CREATE TRIGGER count_added AFTER INSERT ON unfinished WHEN new.held = 0 BEGIN
  INSERT INTO backlogs VALUES (new.pool, new.kind, new.state = 1, new.state = 0)
    ON CONFLICT DO UPDATE
    SET queued = queued + excluded.queued, waiting = waiting + excluded.waiting;
END;
CREATE TRIGGER count_changed AFTER UPDATE OF held, state ON unfinished
WHEN old.held = 0 OR new.held = 0 BEGIN
  INSERT INTO backlogs VALUES (
      new.pool, new.kind,
      (new.held = 0 AND new.state = 1) - (old.held = 0 AND old.state = 1),
      (new.held = 0 AND new.state = 0) - (old.held = 0 AND old.state = 0))
    ON CONFLICT DO UPDATE
    SET queued = queued + excluded.queued, waiting = waiting + excluded.waiting;
END;
CREATE TRIGGER count_removed AFTER DELETE ON unfinished WHEN old.held = 0 BEGIN
  UPDATE backlogs SET queued = queued - (old.state = 1), waiting = waiting - (old.state = 0)
    WHERE pool = old.pool AND kind = old.kind;
END;

-- A job's bulk. It can be large, so it outlives the job: `removed` lists the jobs whose bulk is
-- still to be purged.
CREATE TABLE removed(job INTEGER PRIMARY KEY);

CREATE TABLE contents(job INTEGER, role INTEGER, data BLOB, UNIQUE(job, role));

CREATE TABLE item_runs(
  job INTEGER, sequence INTEGER, first INTEGER, past_last INTEGER, failed INTEGER, size INTEGER,
  blob INTEGER, checksum INTEGER, data BLOB, UNIQUE(job, sequence), UNIQUE(job, past_last));

CREATE TABLE log_chunks(
  job INTEGER, attempt INTEGER, start INTEGER, data BLOB, UNIQUE(job, attempt, start));

CREATE TABLE blobs(id INTEGER PRIMARY KEY, job INTEGER, size INTEGER);
CREATE INDEX blobs_by_job ON blobs(job);
CREATE TRIGGER blob_added AFTER INSERT ON blobs BEGIN
  UPDATE totals SET blob_bytes = blob_bytes + new.size;
END;
CREATE TRIGGER blob_removed AFTER DELETE ON blobs BEGIN
  UPDATE totals SET blob_bytes = blob_bytes - old.size;
END;
)sql";

// What takes a database from each version to the next.
constexpr std::array<const char*, kFormatVersion> kUpgrades = {
    kTables,
    // See daybook_file.h.
    "ALTER TABLE totals ADD COLUMN seal INTEGER DEFAULT 0",
};

}  // namespace

int64_t FormatVersion(Connection& db) {
  const int64_t application = *db.SelectInt("PRAGMA application_id");
  const int64_t version = *db.SelectInt("PRAGMA user_version");
  if (version > kFormatVersion && application == kApplicationId) {
    throw std::runtime_error(
        fmt::format("the store has format version {}, and this cleaved knows up to {}; run a newer "
                    "cleaved, or restore a backup made before the upgrade",
                    version, kFormatVersion));
  }
  if (!db.SelectInt("SELECT 1 FROM sqlite_schema")) return 0;
  if (application != kApplicationId || version < 1) {
    throw std::runtime_error("cleave.db in the data folder is another program's database");
  }
  return version;
}

void Upgrade(Connection& db, int64_t version) {
  for (const char* script : std::span(kUpgrades).subspan(version)) db.Execute(script);
  db.Execute(fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}", kApplicationId,
                         kFormatVersion)
                 .c_str());
}

}  // namespace cleave::sqlite
