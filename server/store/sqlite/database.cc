#include "server/store/sqlite/database.h"

#include <fcntl.h>

#include <algorithm>
#include <utility>

#include <fmt/format.h>
#include <sqlite3.h>

#include "server/jobs/refusal.h"
#include "server/store/sqlite/schema.h"

namespace cleave::sqlite {
namespace {

constexpr int kPageSize = 8192;
constexpr int kOvergrownLog = 4;
constexpr int kReaderWaitMs = 20;

// A checkpoint needs as much free space as the log takes, so a small disk gets a short log.
int CheckpointPages(const std::filesystem::path& data_dir) {
  const uint64_t bytes = std::filesystem::space(data_dir).capacity / 64;
  return std::clamp<uint64_t>(bytes, 128 << 10, 16 << 20) / kPageSize;
}

}  // namespace

std::filesystem::path CreateDatabaseFile(const std::filesystem::path& data_dir) {
  OpenFile(DatabasePath(data_dir), O_RDWR | O_CREAT);
  return DatabasePath(data_dir);
}

Database::Database(const std::filesystem::path& data_dir)
    : had_log_(std::filesystem::exists(LogPath(data_dir))),
      db_(CreateDatabaseFile(data_dir)),
      checkpoint_at_(CheckpointPages(data_dir)),
      restart_at_(kOvergrownLog * checkpoint_at_) {
  // Closing a database that is refused must not fold its log into it.
  sqlite3_db_config(db_.handle(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, int{had_log_}, nullptr);
  const int64_t version = FormatVersion(db_);
  sqlite3_db_config(db_.handle(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, nullptr);
  // With the log left in place, a start on a full disk has nothing to create.
  int persist = 1;
  sqlite3_file_control(db_.handle(), "main", SQLITE_FCNTL_PERSIST_WAL, &persist);

  if (version == 0) {
    db_.Execute(
        fmt::format("PRAGMA page_size = {}; PRAGMA auto_vacuum = INCREMENTAL", kPageSize).c_str());
  }
  db_.Execute(R"sql(
    PRAGMA journal_mode = WAL;
    PRAGMA secure_delete = OFF;
    PRAGMA temp_store = MEMORY;
    PRAGMA cache_size = -16384;)sql");
  db_.Execute(
      fmt::format("PRAGMA journal_size_limit = {}", 2 * checkpoint_at_ * kPageSize).c_str());
  sqlite3_busy_timeout(db_.handle(), kReaderWaitMs);
  sqlite3_wal_hook(
      db_.handle(),
      [](void* self, sqlite3*, const char*, int pages) {
        static_cast<Database*>(self)->LimitLog(pages);
        return SQLITE_OK;
      },
      this);

  reserve_.emplace(data_dir);
  // The last process may have died between a failed sync and its repair.
  Checkpoint(SQLITE_CHECKPOINT_RESTART);
  if (version < kFormatVersion) Write({}, [&] { Upgrade(db_, version); });
  SyncPath(data_dir);
}

void Database::Write(WriteOptions options, FunctionRef<void()> body) {
  for (bool first = true;; first = false) {
    try {
      TryWrite(options.sync, body);
      return;
    } catch (const Refusal& refusal) {
      if (refusal.reason != Refusal::Reason::kDiskFull) throw;
      if (!first && !(options.use_reserve && reserve_->Spend())) throw;
      // Lets the log start over in the space that it has.
      Checkpoint(SQLITE_CHECKPOINT_RESTART);
    }
  }
}

void Database::Draft(FunctionRef<void()> body) {
  std::unique_ptr<Transaction> transaction = Begin(/*sync=*/true);
  body();
  draft_ = std::move(transaction);
}

std::unique_ptr<Transaction> Database::Begin(bool sync) {
  if (draft_) return std::move(draft_);
  if (syncing_ != sync) {
    db_.Execute(sync ? "PRAGMA synchronous = FULL" : "PRAGMA synchronous = NORMAL");
    syncing_ = sync;
  }
  if (log_unsound_ && !Checkpoint(SQLITE_CHECKPOINT_RESTART)) db_.ThrowLastError();
  log_unsound_ = false;
  return std::make_unique<Transaction>(db_);
}

void Database::TryWrite(bool sync, FunctionRef<void()> body) {
  const std::unique_ptr<Transaction> transaction = Begin(sync);
  const int64_t changes_before = sqlite3_total_changes64(db_.handle());
  body();
  const bool changed = sqlite3_total_changes64(db_.handle()) != changes_before;
  try {
    transaction->Commit();
  } catch (const Refusal&) {
    NoteFailure();
    throw;
  }
  if (sync && changed) in_doubt_ = false;
}

void Database::Shrink() { Checkpoint(SQLITE_CHECKPOINT_TRUNCATE); }

void Database::Rest() {
  reserve_->Refill();
  const int64_t changes = sqlite3_total_changes64(db_.handle());
  if (std::exchange(changes_at_rest_, changes) == changes) sqlite3_db_release_memory(db_.handle());
}

bool Database::Checkpoint(int mode) {
  if (sqlite3_wal_checkpoint_v2(db_.handle(), "main", mode, nullptr, nullptr) == SQLITE_OK) {
    return true;
  }
  NoteFailure();
  return false;
}

// A write that fails leaves its commit incomplete, and so harmless. A sync that fails does not.
void Database::NoteFailure() {
  if (sqlite3_extended_errcode(db_.handle()) == SQLITE_IOERR_FSYNC) in_doubt_ = log_unsound_ = true;
}

void Database::LimitLog(int pages) {
  if (pages < checkpoint_at_) {
    restart_at_ = kOvergrownLog * checkpoint_at_;
  } else if (pages < restart_at_) {
    Checkpoint(SQLITE_CHECKPOINT_PASSIVE);
  } else {
    // Readers that always overlap never let the log start over. A backup outlasts the wait, which
    // is why it is not repeated on every commit.
    Checkpoint(SQLITE_CHECKPOINT_RESTART);
    restart_at_ = pages + checkpoint_at_;
  }
}

}  // namespace cleave::sqlite
