#include "server/store/sqlite_store.h"

#include <mutex>
#include <vector>

#include "server/jobs/refusal.h"
#include "server/store/blob_folder.h"
#include "server/store/data_folder.h"
#include "server/store/sqlite/bulk.h"
#include "server/store/sqlite/database.h"
#include "server/store/sqlite/daybook.h"
#include "server/store/sqlite/job_rows.h"
#include "server/store/sqlite/search.h"
#include "server/store/sqlite/writer.h"

namespace cleave {
namespace sqlite {
namespace {

// Connections that only read, one for each thread that is reading.
class Readers {
 public:
  explicit Readers(std::filesystem::path path) : path_(std::move(path)) {}

  // Calls `read` with a connection that sees one commit throughout.
  auto Read(auto read) {
    std::unique_ptr<Connection> db = Borrow();
    auto result = [&] {
      const Transaction snapshot(*db);
      return read(*db);
    }();
    const std::lock_guard lock(mutex_);
    if (idle_.size() < kMaxIdle) idle_.push_back(std::move(db));
    return result;
  }

 private:
  static constexpr size_t kMaxIdle = 8;

  std::unique_ptr<Connection> Borrow() {
    if (const std::lock_guard lock(mutex_); !idle_.empty()) {
      std::unique_ptr<Connection> db = std::move(idle_.back());
      idle_.pop_back();
      return db;
    }
    auto db = std::make_unique<Connection>(path_);
    db->Execute("PRAGMA query_only = ON; PRAGMA temp_store = MEMORY");
    return db;
  }

  const std::filesystem::path path_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Connection>> idle_;
};

class SqliteStore final : public Store {
 public:
  explicit SqliteStore(const std::filesystem::path& data_dir)
      : data_dir_(data_dir),
        lock_(LockDataFolder(data_dir)),
        database_(data_dir),
        blobs_(data_dir),
        daybook_(data_dir, database_),
        writer_(database_, daybook_, blobs_),
        readers_(DatabasePath(data_dir)) {}

  StoreWriter& writer() override { return writer_; }

  std::optional<JobRecord> Get(JobId id) override {
    if (std::optional<JobRecord> job = daybook_.recent().Find(id)) {
      job->input = {.size = job->input.size};
      return job;
    }
    return readers_.Read([&](Connection& db) { return ReadJob(db, id); });
  }

  JobPage List(const JobQuery& query) override {
    const RecentJobs recent = daybook_.recent();
    JobPage page = readers_.Read([&](Connection& db) { return ListJobs(db, query); });
    recent.AddTo(page, query);
    return page;
  }

  Bytes ReadInput(JobId id) override {
    if (std::optional<JobRecord> job = daybook_.recent().Find(id)) return std::move(job->input);
    return readers_.Read([&](Connection& db) {
      Bytes input = RequireJobRow(db, id).input;
      ReadContent(db, id, Role::kInput, input);
      return input;
    });
  }

  std::vector<ItemRun> ReadItems(JobId id, ItemCursor cursor, uint64_t max_bytes) override {
    return readers_.Read(
        [&](Connection& db) { return sqlite::ReadItems(db, id, cursor, max_bytes); });
  }

  std::vector<LogChunk> ReadLog(JobId id, uint32_t attempt, uint64_t offset) override {
    return readers_.Read([&](Connection& db) { return sqlite::ReadLog(db, id, attempt, offset); });
  }

  void Save(Bytes& bytes) override { blobs_.Save(bytes); }

  void Discard(const Bytes& bytes) noexcept override {
    if (bytes.blob != 0) blobs_.Suspect(bytes.blob);
  }

  void Load(Bytes& bytes) override { blobs_.Load(bytes); }

  StoreSpace Space() override try {
    const uint64_t blob_bytes = readers_.Read(
        [](Connection& db) { return db.SelectInt("SELECT blob_bytes FROM totals").value(); });
    const std::filesystem::path database = DatabasePath(data_dir_);
    const std::filesystem::space_info disk = space(data_dir_);
    return {.used = blob_bytes + file_size(database) + file_size(LogPath(data_dir_)),
            .free = disk.available,
            .total = disk.capacity};
  } catch (...) {
    throw CurrentRefusal();
  }

  void Backup(const std::filesystem::path& directory) override try {
    PublishDirectory(directory, [&](const std::filesystem::path& copy) {
      // From before the snapshot, so that every blob which it names is still there to be copied.
      const auto frozen = blobs_.Freeze();
      const RecentJobs recent = daybook_.recent();
      const std::vector<int64_t> blobs = readers_.Read([&](Connection& db) {
        std::vector<int64_t> named = db.SelectInts("SELECT id FROM blobs");
        Connection target(CreateDatabaseFile(copy));
        target.Execute("PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = OFF");
        db.CopyTo(target);
        // The copy has brought the source's mode with it.
        target.Execute("PRAGMA journal_mode = OFF");
        Transaction adding(target);
        recent.AddTo(target);
        adding.Commit();
        return named;
      });
      SyncPath(DatabasePath(copy));
      blobs_.CopyTo(copy, blobs);
    });
  } catch (...) {
    throw CurrentRefusal();
  }

 private:
  const std::filesystem::path data_dir_;
  const Fd lock_;
  // Before the readers, so that it closes last and is the one to checkpoint.
  Database database_;
  BlobFolder blobs_;
  Daybook daybook_;
  Writer writer_;
  Readers readers_;
};

}  // namespace
}  // namespace sqlite

std::unique_ptr<Store> OpenSqliteStore(const std::filesystem::path& data_dir) try {
  return std::make_unique<sqlite::SqliteStore>(std::filesystem::absolute(data_dir));
} catch (...) {
  throw CurrentRefusal();
}

}  // namespace cleave
