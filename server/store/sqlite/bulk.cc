#include "server/store/sqlite/bulk.h"

#include <fmt/format.h>

#include "server/jobs/refusal.h"
#include "server/store/encoding.h"

namespace cleave::sqlite {
namespace {

constexpr uint64_t kLogReadSize = uint64_t{1} << 20;

// The bulk of a job that is gone may not have been purged yet.
bool JobExists(Connection& db, JobId id) {
  return db.SelectInt("SELECT 1 FROM jobs WHERE id = ?", id).has_value();
}

void WriteContent(Connection& db, JobId id, Role role, const Bytes& bytes) {
  if (PlaceOf(bytes) != Place::kRow) return;
  db.Run("REPLACE INTO contents VALUES (?, ?, ?)", id, role, bytes.data);
}

void WriteItemRuns(Connection& db, JobId id, const std::vector<ItemRun>& runs) {
  int64_t sequence = *db.SelectInt("SELECT max(sequence) FROM item_runs WHERE job = ?", id);
  for (const ItemRun& run : runs) {
    sequence += db.Run("INSERT OR IGNORE INTO item_runs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", id,
                       sequence + 1, run.first, run.first + run.count, run.failed, run.packed.size,
                       run.packed.blob, run.packed.checksum, run.packed.data);
  }
}

void WriteLog(Connection& db, const JobWrite& write) {
  const JobId id = write.record.id;
  for (const LogChunk& chunk : write.log) {
    db.Run("REPLACE INTO log_chunks VALUES (?, ?, ?, ?)", id, chunk.attempt, chunk.offset,
           chunk.text);
  }
  if (write.log_cut_from >= write.log_cut_to) return;
  db.Run(
      "DELETE FROM log_chunks WHERE job = ?1 AND attempt = ?2 AND start >= ?3 AND start < ?4 "
      "AND start + length(data) <= ?4",
      id, write.log.back().attempt, write.log_cut_from, write.log_cut_to);
}

}  // namespace

void WriteBulk(Connection& db, const JobWrite& write) {
  const JobRecord& job = write.record;
  if (write.is_new) WriteContent(db, job.id, Role::kInput, job.input);
  WriteContent(db, job.id, Role::kOutput, job.status.output);
  if (!write.item_runs.empty()) WriteItemRuns(db, job.id, write.item_runs);
  if (!write.log.empty()) WriteLog(db, write);
  ForEachBytes(write, [&](const Bytes& bytes) {
    if (bytes.blob == 0) return;
    db.Run("INSERT OR IGNORE INTO blobs VALUES (?, ?, ?)", bytes.blob, job.id, bytes.size);
  });
}

void ReadContent(Connection& db, JobId id, Role role, Bytes& bytes) {
  if (PlaceOf(bytes) != Place::kRow) return;
  Query row = db.Select("SELECT data FROM contents WHERE job = ? AND role = ?", id, role);
  if (row.Next()) bytes.data = row.Blob(0);
  if (bytes.readable()) return;
  throw Refusal(Refusal::Reason::kDataLoss, fmt::format("the data of job {} is damaged", id));
}

std::vector<ItemRun> ReadItems(Connection& db, JobId id, ItemCursor cursor, uint64_t max_bytes) {
  static constexpr const char* kAsFinished =
      "SELECT sequence, first, past_last, failed, size, blob, checksum, data "
      "FROM item_runs WHERE job = ?1 AND sequence > ?2 ORDER BY sequence";
  static constexpr const char* kInOrder =
      "SELECT sequence, first, past_last, failed, size, blob, checksum, data "
      "FROM item_runs WHERE job = ?1 AND past_last > ?2 ORDER BY past_last";

  std::vector<ItemRun> runs;
  if (!JobExists(db, id) || cursor.position > INT64_MAX) return runs;
  Query row = db.Select(cursor.unordered ? kAsFinished : kInOrder, id, cursor.position);
  for (uint64_t total = 0; total <= max_bytes && row.Next();) {
    ItemRun& run = runs.emplace_back();
    run.sequence = row.Int(0);
    run.first = row.Int(1);
    run.count = row.Int(2) - run.first;
    run.failed = row.Int(3) != 0;
    run.packed.size = row.Int(4);
    run.packed.blob = row.Int(5);
    run.packed.checksum = row.Int(6);
    run.packed.data = row.Blob(7);
    total += run.packed.size;
  }
  return runs;
}

std::vector<LogChunk> ReadLog(Connection& db, JobId id, uint32_t attempt, uint64_t offset) {
  std::vector<LogChunk> chunks;
  if (!JobExists(db, id)) return chunks;
  Query row = db.Select(
      "SELECT attempt, start, data FROM log_chunks WHERE job = ? AND (attempt, start) >= (?, ?) "
      "ORDER BY attempt, start",
      id, attempt, std::min<uint64_t>(offset, INT64_MAX));
  for (uint64_t total = 0; total < kLogReadSize && row.Next();) {
    LogChunk& chunk = chunks.emplace_back();
    chunk.attempt = row.Int(0);
    chunk.offset = row.Int(1);
    chunk.text = row.Blob(2);
    total += chunk.text.size();
  }
  return chunks;
}

void AbandonBulk(Connection& db, JobId first, JobId last) {
  db.Run(R"sql(
    INSERT OR IGNORE INTO removed
    SELECT job FROM (
      SELECT job FROM contents WHERE job BETWEEN ?1 AND ?2 UNION
      SELECT job FROM blobs WHERE job BETWEEN ?1 AND ?2 UNION
      SELECT job FROM log_chunks WHERE job BETWEEN ?1 AND ?2 UNION
      SELECT job FROM item_runs WHERE job BETWEEN ?1 AND ?2 AND sequence = 1)
    WHERE job NOT IN (SELECT id FROM jobs))sql",
         first, last);
}

bool PurgeSomeBulk(Connection& db, std::vector<int64_t>& freed) {
  const std::optional<JobId> job = db.SelectInt("SELECT job FROM removed LIMIT 1");
  if (!job) return false;
  // Blobs first: they are the most space for the least work.
  const std::vector<int64_t> blobs = db.SelectInts(
      "DELETE FROM blobs WHERE id IN (SELECT id FROM blobs WHERE job = ? LIMIT 64) RETURNING id",
      *job);
  freed.insert(freed.end(), blobs.begin(), blobs.end());
  size_t purged = blobs.size();
  for (const char* sql : {
           "DELETE FROM contents WHERE job = ?",
           "DELETE FROM log_chunks WHERE rowid IN "
           "(SELECT rowid FROM log_chunks WHERE job = ? LIMIT 8)",
           "DELETE FROM item_runs WHERE rowid IN (SELECT rowid FROM item_runs WHERE job = ? LIMIT "
           "8)",
       }) {
    purged += db.Run(sql, *job);
  }
  if (purged == 0) db.Run("DELETE FROM removed WHERE job = ?", *job);
  return true;
}

}  // namespace cleave::sqlite
