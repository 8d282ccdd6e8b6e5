// The one connection that writes and checkpoints. Two that did could lose commits.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>

#include "cleave/base/function_ref.h"
#include "server/store/reserve.h"
#include "server/store/sqlite/connection.h"

namespace cleave::sqlite {

inline std::filesystem::path DatabasePath(const std::filesystem::path& data_dir) {
  return data_dir / "cleave.db";
}

inline std::filesystem::path LogPath(const std::filesystem::path& data_dir) {
  return DatabasePath(data_dir) += "-wal";
}

// Returns DatabasePath, having made an empty file there if there was none. SQLite would let
// everyone read it, and gives the log the same permissions.
std::filesystem::path CreateDatabaseFile(const std::filesystem::path& data_dir);

struct WriteOptions {
  // If not, the write becomes durable with the next one that is synced.
  bool sync = true;
  // Whether the write matters enough to spend reserved space on.
  bool use_reserve = true;
};

// For one thread at a time.
class Database {
 public:
  // Creates the database if there is none.
  explicit Database(const std::filesystem::path& data_dir);

  Connection& connection() { return db_; }

  // Runs `body` in a transaction, and again from the start if the disk was full and room was made.
  void Write(WriteOptions options, FunctionRef<void()> body);
  // Runs `body` once, in a transaction that stays open. The next Draft carries on with it, and so
  // does the next Write, which is then synced. If either throws, all of it is rolled back.
  void Draft(FunctionRef<void()> body);

  // True from a failed sync to the next synced write. A restart might yet find the failed write in
  // the log, so the files that it refers to must stay.
  bool in_doubt() const { return in_doubt_; }

  // Shrinks the files to what the database needs now, unless a reader is in the way.
  void Shrink();
  // For when upkeep is done: refills the reserve and, if nothing has been written since the last
  // call, frees the page cache.
  void Rest();

 private:
  // The draft, or else a new transaction.
  std::unique_ptr<Transaction> Begin(bool sync);
  void TryWrite(bool sync, FunctionRef<void()> body);
  // A checkpoint that fails loses nothing, and the next one takes up its work.
  bool Checkpoint(int mode);
  void NoteFailure();
  void LimitLog(int pages);

  const bool had_log_;
  Connection db_;
  std::unique_ptr<Transaction> draft_;
  std::optional<Reserve> reserve_;
  std::optional<bool> syncing_;
  int64_t changes_at_rest_ = 0;
  bool in_doubt_ = false;
  // After a failed sync, the kernel may never write the pages that it held, though it still serves
  // them. Commits that followed such a hole in the log would be lost, so it is emptied first.
  bool log_unsound_ = false;
  // Pages in the log at which to checkpoint, and at which to wait for readers as well.
  int checkpoint_at_;
  int restart_at_;
};

}  // namespace cleave::sqlite
