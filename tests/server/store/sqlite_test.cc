// Puts the SQLite store through the conformance suite, and tests what concerns its files.
#include <fcntl.h>

#include <atomic>
#include <map>
#include <thread>

#include <sqlite3.h>

#include "server/store/encoding.h"
#include "server/store/sqlite_store.h"
#include "tests/server/store/conformance.h"

namespace cleave {
namespace {

namespace fs = std::filesystem;

INSTANTIATE_TEST_SUITE_P(Sqlite, Conformance, testing::Values(OpenSqliteStore));

class SqliteFiles : public StoreFixture {
 protected:
  SqliteFiles() : StoreFixture(OpenSqliteStore) {}

  JobId AddLargeJob() {
    JobWrite write = NewJob(State::kQueued);
    write.record.input = Saved(Large('a'));
    return Commit(write);
  }

  // Leaves the change in the log, as a killed process would.
  void Tamper(const char* sql) {
    Close();
    sqlite3* db = nullptr;
    sqlite3_open((data_dir() / "cleave.db").c_str(), &db);
    sqlite3_db_config(db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
    EXPECT_EQ(sqlite3_exec(db, sql, nullptr, nullptr, nullptr), SQLITE_OK);
    sqlite3_close(db);
  }

  // The index of the log is shared memory, which SQLite rebuilds whenever it opens the database.
  std::map<fs::path, uint64_t> Checksums() const {
    std::map<fs::path, uint64_t> sums;
    for (const fs::path& path : fs::recursive_directory_iterator(data_dir())) {
      if (is_regular_file(path) && path.extension() != ".db-shm") {
        sums[path] = Checksum(ReadFile(path));
      }
    }
    return sums;
  }

  void ExpectRefusedUntouched(std::string_view cause) {
    const auto before = Checksums();
    const std::string message = Refused([&] { OpenSqliteStore(data_dir()); }).what();
    EXPECT_NE(message.find(cause), std::string::npos) << message;
    EXPECT_EQ(Checksums(), before);
  }
};

TEST_F(SqliteFiles, RefusesASecondOpener) {
  ExpectRefusedUntouched("in use by another cleaved");
  Add(State::kQueued);
}

TEST_F(SqliteFiles, RefusesANewerFormat) {
  Saved(Large('o'));
  Tamper("PRAGMA user_version = 99");
  ExpectRefusedUntouched("format version 99");
}

TEST_F(SqliteFiles, UpgradesFormat1) {
  const JobId queued = AddLargeJob();
  const JobId ended = Add(State::kSucceeded);
  Tamper("ALTER TABLE totals DROP COLUMN seal; PRAGMA user_version = 1");
  remove(data_dir() / "daybook");
  Reopen();
  const JobId later = Add(State::kSucceeded);
  Reopen();
  EXPECT_EQ(IdsOf(store().List({}).jobs), (Ids{later, ended, queued}));
  EXPECT_TRUE(Loaded(store().ReadInput(queued)) == Large('a'));
}

TEST_F(SqliteFiles, RefusesAnotherProgramsDatabase) {
  Tamper("PRAGMA application_id = 0");
  ExpectRefusedUntouched("another program's");
}

TEST_F(SqliteFiles, RefusesAFileThatIsNoDatabase) {
  Close();
  WriteAll(OpenFile(data_dir() / "cleave.db", O_WRONLY).get(), "something else entirely", "write");
  ExpectRefusedUntouched("cleave.db: file is not a database");
}

TEST_F(SqliteFiles, AreTheOwnersAlone) {
  AddLargeJob();
  store().Backup(root() / "backup");
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(root())) {
    EXPECT_EQ(entry.status().permissions() & ~fs::perms::owner_all, fs::perms::none) << entry;
  }
}

TEST_F(SqliteFiles, ADamagedBlobIsDataLoss) {
  const Bytes input = store().ReadInput(AddLargeJob());
  const fs::path blob = *fs::directory_iterator(data_dir() / "blobs");
  WriteAll(OpenFile(blob, O_WRONLY).get(), "b", "write");
  EXPECT_EQ(Refused([&] { Loaded(input); }).reason, Refusal::Reason::kDataLoss);
  EXPECT_TRUE(fs::is_empty(data_dir() / "lent"));
}

TEST_F(SqliteFiles, SweepingLeavesOtherFilesAlone) {
  const fs::path note = data_dir() / "blobs/face";
  OpenFile(note, O_WRONLY | O_CREAT);
  Reopen();
  TidyFully(At(0));
  EXPECT_TRUE(exists(note));
}

TEST(Encoding, IsTheStoredFormat) {
  std::string spec;
  std::string status;
  EncodeSpec({.kind = "k", .pool = "p", .fingerprint = 300, .labels = {{"a", "b"}}, .retries = 2},
             Bytes::From("in"), spec);
  EncodeStatus({.state = State::kSucceeded,
                .output = {.size = 7, .blob = 8, .checksum = 9},
                .attempts = 1,
                .create_time = Time(Time::duration(5)),
                .end_time = Time(Time::duration(7))},
               status);
  using namespace std::string_literals;
  EXPECT_EQ(spec, "\1k\1p\xac\2\0\1\1a\1b\0\0\1\2\0\0\0\0\0\2in"s);
  EXPECT_EQ(status, "\3\0\0\0\0\0\1\0\0\0\1\5\0\1\2\0\0\2\7\10\11"s);

  for (size_t size = 0; size < spec.size(); ++size) {
    const auto decode = [&] { DecodeJob(1, "", spec.substr(0, size), status); };
    EXPECT_EQ(Refused(decode).reason, Refusal::Reason::kDataLoss);
  }
}

TEST_F(SqliteFiles, SpaceComesBackAroundPendingJobs) {
  Add(State::kQueued);
  AddManyFinishedJobs();
  Add(State::kQueued);
  EXPECT_GT(store().Space().used, 12'000'000);
  TidyFully(At(2));
  EXPECT_LT(store().Space().used, 600'000);
}

TEST_F(SqliteFiles, ABackupIsWholeWhileJobsComeAndGo) {
  const JobId queued = Add(State::kQueued);
  std::atomic<bool> done = false;
  std::jthread backups([&] {
    for (int i = 0; i < 5; ++i) store().Backup(root() / "backups" / std::to_string(i) / "");
    done = true;
  });
  // Each job's blob is deleted as soon as the next job is in.
  for (JobId previous = 0; !done;) {
    JobWrite write = NewJob(State::kSucceeded);
    write.record.status.output = Saved(Large(static_cast<char>(write.record.id)));
    Commit(write);
    if (previous != 0) writer().Delete(previous);
    previous = write.record.id;
  }
  backups.join();
  EXPECT_EQ(Refused([&] { store().Backup(root() / "backups/0"); }).reason,
            Refusal::Reason::kInvalidRequest);
  store().Backup(root() / "backups/5");

  for (int i = 0; i <= 5; ++i) {
    Reopen("backups/" + std::to_string(i));
    EXPECT_EQ(IdsOf(writer().Claim({"p", {"k"}, false, 9})), Ids{queued});
    for (const JobId id : IdsOf(store().List({.state = State::kSucceeded}).jobs)) {
      EXPECT_TRUE(Loaded(store().Get(id)->status.output) == Large(static_cast<char>(id)));
    }
  }
}

}  // namespace
}  // namespace cleave
