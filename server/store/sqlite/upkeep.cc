#include "server/store/sqlite/upkeep.h"

#include <algorithm>
#include <chrono>
#include <vector>

#include "cleave/base/time.h"
#include "server/store/rules.h"
#include "server/store/sqlite/bulk.h"
#include "server/store/sqlite/job_rows.h"
#include "server/store/sqlite/schedule.h"
#include "server/store/sqlite/schema.h"

namespace cleave::sqlite {
namespace {

constexpr std::chrono::milliseconds kStepTime(3);

// Repeats `step` until it returns false, or the time is up. Returns whether there may be more.
bool RepeatBriefly(FunctionRef<bool()> step) {
  const Deadline deadline = DeadlineAfter(kStepTime);
  while (step()) {
    if (Clock::now() >= deadline) return true;
  }
  return false;
}

void NoteEnd(Connection& db, int64_t block, Time end) {
  db.Run(
      "INSERT INTO expiry VALUES (?1, ?2) "
      "ON CONFLICT DO UPDATE SET earliest_end = ?2 WHERE ?2 < earliest_end",
      block, end);
}

// Removes the expired jobs of one block. False if no block has any.
bool ExpireBlock(Connection& db, Time cutoff) {
  const std::optional<int64_t> block = db.SelectInt(
      "SELECT block FROM expiry WHERE earliest_end < ? ORDER BY earliest_end LIMIT 1", cutoff);
  if (!block) return false;
  const JobId first = FirstOf(*block);
  const JobId last = LastOf(*block);
  db.Run(
      "DELETE FROM jobs WHERE id BETWEEN ?1 AND ?2 AND state >= 3 AND end_time < ?3 "
      "AND id NOT IN (SELECT parent FROM dependencies WHERE parent BETWEEN ?1 AND ?2)",
      first, last, cutoff);
  AbandonBulk(db, first, last);

  // An expired job that is still needed is left out: its last dependant asks for a review.
  db.Run("DELETE FROM expiry WHERE block = ?", *block);
  db.Run(
      "INSERT INTO expiry SELECT ?4, end_time FROM jobs "
      "WHERE id BETWEEN ?1 AND ?2 AND state >= 3 AND end_time >= ?3 ORDER BY end_time LIMIT 1",
      first, last, cutoff, *block);
  if (!db.SelectInt("SELECT 1 FROM jobs WHERE id BETWEEN ? AND ? LIMIT 1", first, last)) {
    db.Run("DELETE FROM terms WHERE block = ?", *block);
  }
  return true;
}

// Commits `remove` together with some purging, and then sweeps. Returns whether there is more.
bool RemoveAndSweep(Database& database, BlobFolder& blobs, FunctionRef<bool()> remove) {
  Connection& db = database.connection();
  std::vector<int64_t> freed;
  bool more = false;
  database.Write({}, [&] {
    freed.clear();
    more = remove();
    more |= RepeatBriefly([&] { return PurgeSomeBulk(db, freed); });
    // Takes the place in the log of a write whose fate is unknown.
    if (database.in_doubt()) db.Run("UPDATE totals SET commits = commits + 1");
  });
  for (const int64_t blob : freed) blobs.Suspect(blob);
  const auto referenced = [&](int64_t blob) {
    return db.SelectInt("SELECT 1 FROM blobs WHERE id = ?", blob).has_value();
  };
  return blobs.Sweep(referenced, DeadlineAfter(kStepTime)) || more;
}

// Moves pages from the end of the file into its holes. A few holes are left for new jobs to fill.
bool Vacuum(Database& database) {
  Connection& db = database.connection();
  const auto worthwhile = [&] {
    return *db.SelectInt("PRAGMA freelist_count") > 16 + *db.SelectInt("PRAGMA page_count") / 32;
  };
  if (!worthwhile()) return false;
  bool more = false;
  database.Write({.sync = false}, [&] {
    more = RepeatBriefly([&] {
      db.Execute("PRAGMA incremental_vacuum(16)");
      return worthwhile();
    });
  });
  if (!more) database.Shrink();
  return more;
}

}  // namespace

void ExpiryWriter::Add(const JobRecord& job) {
  if (!IsFinal(job.status.state)) return;
  Time& earliest = earliest_end_.try_emplace(BlockOf(job.id), Time::max()).first->second;
  earliest = std::min(earliest, job.status.end_time);
}

void ExpiryWriter::Flush(Connection& db) const {
  for (const auto& [block, end] : earliest_end_) NoteEnd(db, block, end);
}

void ReviewExpiry(Connection& db, JobId id) { NoteEnd(db, BlockOf(id), Time::min()); }

void DeleteJob(Database& database, BlobFolder& blobs, JobId id) {
  Connection& db = database.connection();
  RemoveAndSweep(database, blobs, [&] {
    CheckDeletable(id, RequireJobRow(db, id).status.state, Dependant(db, id).value_or(0));
    db.Run("DELETE FROM jobs WHERE id = ?", id);
    AbandonBulk(db, id, id);
    ReviewExpiry(db, id);
    return false;
  });
}

bool Tidy(Database& database, BlobFolder& blobs, Time cutoff) {
  const auto expire = [&] {
    return RepeatBriefly([&] { return ExpireBlock(database.connection(), cutoff); });
  };
  if (RemoveAndSweep(database, blobs, expire) || Vacuum(database)) return true;
  database.Rest();
  return false;
}

}  // namespace cleave::sqlite
