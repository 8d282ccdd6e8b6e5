// A short cut to the disk for jobs that have ended before their first commit. Nothing schedules or
// changes such a job, so its row is all that has to be synced. One write to the daybook does that
// in under half the time that the database takes.
//
// The rows then go into a transaction that stays open, while their clients read the replies. They
// are *posted* when that is committed: with the next write of any other sort, when the daybook is
// full, or by upkeep. The same commit changes the seal, which voids the daybook's entries, so a
// restart finds each job in exactly one of the two.
//
// The writing connection may be used only through Read and Write, or straight after Post. `recent`
// is for any thread, and the rest for one at a time.
#pragma once

#include <filesystem>
#include <mutex>
#include <optional>
#include <span>

#include "server/store/sqlite/block_index.h"
#include "server/store/sqlite/database.h"
#include "server/store/sqlite/daybook_file.h"
#include "server/store/sqlite/recent_jobs.h"

namespace cleave::sqlite {

class Daybook {
 public:
  // Posts what the last process left. That write is synced even if there is nothing, for the sake
  // of any commit that a killed process never got to sync: nothing may be reported from it until
  // then.
  Daybook(const std::filesystem::path& data_dir, Database& database);
  // Posts if it can.
  ~Daybook();

  // Whether that has committed the writes. If not, they are for Write.
  bool TryCommit(std::span<const JobWrite> writes);

  // Runs `body`, which changes nothing, in a transaction that has every committed job.
  void Read(FunctionRef<void()> body);
  // As Database::Write, and posts.
  void Write(WriteOptions options, FunctionRef<void()> body);
  // Leaves the database with every job and no open transaction.
  void Post();

  RecentJobs recent() const;

 private:
  // How many places of their index its request ids fall in. Nothing if one is taken.
  std::optional<size_t> PlaceRequestIds(const Sheet& sheet);
  // For the start of a transaction's body.
  void InsertSheets();

  Database& database_;
  Connection& db_;
  DaybookFile file_;

  // What posting writes besides the rows.
  BlockIndexWriter index_;
  // How many of the sheets the open transaction has.
  size_t inserted_ = 0;
  // The sum of PlaceRequestIds over the sheets.
  size_t places_ = 0;

  // Guards writes to `recent_`, and other threads' reads.
  mutable std::mutex mutex_;
  RecentJobs recent_;
};

}  // namespace cleave::sqlite
