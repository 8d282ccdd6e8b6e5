#include "server/store/sqlite/writer.h"

#include <algorithm>
#include <numeric>

#include "server/store/sqlite/block_index.h"
#include "server/store/sqlite/bulk.h"
#include "server/store/sqlite/job_rows.h"
#include "server/store/sqlite/schedule.h"
#include "server/store/sqlite/upkeep.h"

namespace cleave::sqlite {

Writer::Writer(Database& database, Daybook& daybook, BlobFolder& blobs)
    : database_(database),
      daybook_(daybook),
      db_(database.connection()),
      blobs_(blobs),
      last_id_(db_.SelectInt("SELECT last_id FROM totals").value()) {
  daybook_.Write({.sync = false}, [&] { ReleaseAll(db_); });
}

std::vector<JobId> Writer::ReserveIds(size_t count) {
  std::vector<JobId> ids(count);
  std::iota(ids.begin(), ids.end(), last_id_ + 1);
  last_id_ += count;
  return ids;
}

std::vector<std::optional<JobRecord>> Writer::FindRequests(
    std::span<const std::string_view> request_ids) {
  std::vector<std::optional<JobRecord>> found(request_ids.size());
  daybook_.Read([&] {
    sqlite::FindRequests(db_, request_ids,
                         [&](size_t index, JobId job) { found[index] = ReadJob(db_, job); });
  });
  return found;
}

std::vector<JobId> Writer::Commit(std::span<const JobWrite> writes) {
  if (daybook_.TryCommit(writes)) return {};
  std::vector<bool> applied;
  // An empty commit is how the engine learns that it can go back to the jobs that it has accepted.
  const bool only_new_jobs = !writes.empty() && std::ranges::all_of(writes, &JobWrite::is_new);
  daybook_.Write({.use_reserve = !only_new_jobs}, [&] { applied = Apply(writes); });

  std::vector<JobId> skipped;
  for (size_t i = 0; i < writes.size(); ++i) {
    if (!applied[i]) skipped.push_back(writes[i].record.id);
    ForEachBytes(writes[i], [&](const Bytes& bytes) {
      if (bytes.blob != 0) applied[i] ? blobs_.Unpin(bytes.blob) : blobs_.Suspect(bytes.blob);
    });
  }
  return skipped;
}

std::vector<bool> Writer::Apply(std::span<const JobWrite> writes) {
  const std::vector<JobId> taken = InsertJobs(db_, Sheet(writes));
  std::vector<bool> applied(writes.size());
  BlockIndexWriter index;
  for (size_t i = 0; i < writes.size(); ++i) {
    const JobWrite& write = writes[i];
    const JobRecord& job = write.record;
    applied[i] = write.is_new ? !std::ranges::binary_search(taken, job.id) : IsCurrent(db_, job);
    if (!applied[i]) continue;
    if (!write.is_new) UpdateJob(db_, job);
    Reschedule(db_, write);
    WriteBulk(db_, write);
    index.Add(write);
  }
  index.Flush(db_);
  // The count makes sure that a page changes, so that even an empty commit reaches the disk.
  db_.Run("UPDATE totals SET last_id = ?, commits = commits + 1", last_id_);
  return applied;
}

std::vector<JobRecord> Writer::TakeAll(FunctionRef<std::vector<JobId>()> choose) {
  std::vector<JobRecord> jobs;
  daybook_.Write({.sync = false}, [&] {
    jobs.clear();
    for (const JobId id : choose()) jobs.push_back(Take(db_, id).value());
  });
  return jobs;
}

std::vector<JobRecord> Writer::Claim(const ClaimRequest& request) {
  return TakeAll([&] { return FrontOfBacklog(db_, request); });
}

std::vector<JobRecord> Writer::ClaimDue(Time now, size_t limit) {
  // The engine asks after every commit, and an empty claim should not post the daybook.
  bool any = false;
  daybook_.Read([&] { any = AnyDue(db_, now); });
  if (!any) return {};
  return TakeAll([&] { return DueJobs(db_, now, limit); });
}

std::optional<JobRecord> Writer::Seize(JobId id) {
  std::optional<JobRecord> job;
  daybook_.Write({.sync = false}, [&] { job = Take(db_, id); });
  return job;
}

void Writer::Unpark() {
  daybook_.Write({.sync = false}, [&] { sqlite::Unpark(db_); });
}

std::vector<Backlog> Writer::Backlogs() {
  std::vector<Backlog> backlogs;
  daybook_.Read([&] { backlogs = sqlite::Backlogs(db_); });
  return backlogs;
}

void Writer::Delete(JobId id) {
  daybook_.Post();
  DeleteJob(database_, blobs_, id);
}

bool Writer::Tidy(Time cutoff) {
  daybook_.Post();
  return sqlite::Tidy(database_, blobs_, cutoff);
}

void Writer::SetPaused(std::string_view pool, bool paused) {
  daybook_.Write({}, [&] {
    db_.Run(paused ? "REPLACE INTO paused VALUES (?)" : "DELETE FROM paused WHERE pool = ?", pool);
  });
}

std::vector<std::string> Writer::PausedPools() {
  std::vector<std::string> pools;
  daybook_.Read([&] {
    for (Query row = db_.Select("SELECT pool FROM paused"); row.Next();) {
      pools.emplace_back(row.Blob(0));
    }
  });
  return pools;
}

}  // namespace cleave::sqlite
