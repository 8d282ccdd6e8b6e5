// Jobs that the SQLite store has committed to its daybook alone.
#include "server/store/sqlite/daybook.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <random>

#include <gmock/gmock.h>
#include <spdlog/sinks/ringbuffer_sink.h>
#include <spdlog/spdlog.h>

#include "cleave/base/scope_exit.h"
#include "server/store/sqlite_store.h"
#include "tests/server/store/conformance.h"

namespace cleave {
namespace {

class DaybookTest : public StoreFixture {
 protected:
  DaybookTest() : StoreFixture(OpenSqliteStore) {}

  // One commit of jobs that are over, whose request ids, inputs and outputs spell their ids.
  Ids AddEnded(size_t count, const Labels& labels = {}) {
    std::vector<JobWrite> writes;
    Ids ids;
    while (ids.size() < count) {
      JobRecord& job = writes.emplace_back(NewJob(State::kSucceeded)).record;
      const std::string name = std::to_string(ids.emplace_back(job.id));
      job.spec = std::make_shared<JobSpec>(
          JobSpec{.kind = "k", .pool = "p", .request_id = name, .labels = labels});
      job.input = Bytes::From("in " + name);
      job.status.output = Bytes::From("out " + name);
    }
    EXPECT_EQ(writer().Commit(writes), Ids{});
    return ids;
  }

  // Makes a folder with the files as a kill would leave them.
  std::filesystem::path CopyFiles(const std::string& name) {
    copy(data_dir(), root() / name, std::filesystem::copy_options::recursive);
    return root() / name;
  }

  // Oldest first.
  Ids Listed(JobQuery query = {}) {
    Ids ids;
    do {
      const JobPage page = store().List(query);
      EXPECT_LE(page.jobs.size(), query.limit);
      for (const JobRecord& job : page.jobs) ids.insert(ids.begin(), job.id);
      query.before = page.next;
    } while (query.before != 0);
    return ids;
  }

  void ExpectExactly(const Ids& ids) {
    EXPECT_EQ(Listed({.kind = "k", .state = State::kSucceeded}), ids);
    for (const JobId id : ids) {
      const std::string name = std::to_string(id);
      EXPECT_EQ(store().Get(id).value().status.output.data, "out " + name);
      EXPECT_EQ(store().ReadInput(id).data, "in " + name);
      EXPECT_EQ(writer().FindRequests(std::array{std::string_view(name)}).at(0).value().id, id);
    }
    EXPECT_GT(writer().ReserveIds(1).at(0), ids.empty() ? 0 : ids.back());
  }
};

TEST_F(DaybookTest, IsAllThatHasThemUntilTheyArePosted) {
  const Ids ids = AddEnded(70);
  ExpectExactly(ids);
  CopyFiles("killed");
  remove(CopyFiles("without") / "daybook");

  Reopen("without");
  ExpectExactly({});
  Reopen("killed");
  ExpectExactly(ids);
  TidyFully(At(2));
  ExpectExactly({});
}

TEST_F(DaybookTest, IsEmptyAfterACleanStop) {
  const Ids ids = AddEnded(3);
  Close();
  remove(data_dir() / "daybook");
  Reopen();
  ExpectExactly(ids);
}

TEST_F(DaybookTest, LosesOnlyAnEntryThatWasTorn) {
  const Ids first = AddEnded(2);
  AddEnded(200);
  const Fd daybook = OpenFile(CopyFiles("torn") / "daybook", O_WRONLY);
  ASSERT_EQ(pwrite(daybook.get(), "torn", 4, 8192), 4);
  Reopen("torn");
  ExpectExactly(first);
}

TEST_F(DaybookTest, BringsBackNoJobThatWasDeleted) {
  const Ids kept = AddEnded(1);
  writer().Delete(AddEnded(1)[0]);
  CopyFiles("killed");
  Reopen("killed");
  ExpectExactly(kept);
}

TEST_F(DaybookTest, StartsAgainWhenItIsFull) {
  Ids ids;
  for (int i = 0; i < 300; ++i) ids.push_back(AddEnded(1)[0]);
  EXPECT_LE(file_size(CopyFiles("killed") / "daybook"), 1 << 20);
  Reopen("killed");
  ExpectExactly(ids);
}

TEST_F(DaybookTest, LeavesJobsToTheDatabaseWhenItCannotBeWrittenAndSaysSoOnce) {
  if (space(root()).capacity < 1 << 30) GTEST_SKIP() << "a small disk has too short a daybook";
  const auto log = std::make_shared<spdlog::sinks::ringbuffer_sink_mt>(10);
  spdlog::default_logger()->sinks().push_back(log);
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const ScopeExit restore([&] {
    setrlimit(RLIMIT_FSIZE, &usual);
    spdlog::default_logger()->sinks().pop_back();
  });
  // Room for 150 entries, and for all that the database writes.
  const rlimit tight{150 * 4096, usual.rlim_max};
  std::signal(SIGXFSZ, SIG_IGN);
  ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &tight), 0);
  Ids ids;
  for (int i = 0; i < 320; ++i) ids.push_back(AddEnded(1)[0]);
  setrlimit(RLIMIT_FSIZE, &usual);

  EXPECT_THAT(log->last_formatted(),
              testing::ElementsAre(testing::HasSubstr("daybook: File too large")));
  CopyFiles("killed");
  Reopen("killed");
  ExpectExactly(ids);
}

TEST_F(DaybookTest, TakesOnlySoManyScatteredRequestIds) {
  const auto add = [&](const std::string& suffix) {
    std::vector<JobWrite> writes(1000);
    for (size_t i = 0; i < writes.size(); ++i) {
      writes[i] = NewJob(State::kSucceeded, {.request_id = std::to_string(i) + suffix});
    }
    writer().Commit(writes);
  };
  add("a");
  add("b");
  remove(CopyFiles("without") / "daybook");
  Reopen("without");
  EXPECT_EQ(Listed().size(), 2000);
}

TEST_F(DaybookTest, LendsItsClaimOnTheReserveToNoOtherWrite) {
  const JobWrite ended = NewJob(State::kSucceeded);
  Close();
  {
    sqlite::Database database(data_dir());
    sqlite::Daybook daybook(data_dir(), database);
    ASSERT_TRUE(daybook.TryCommit({&ended, 1}));
    const uint64_t reserve = file_size(data_dir() / "reserve");
    const auto overflow = [] { throw Refusal(Refusal::Reason::kDiskFull, "full"); };
    EXPECT_EQ(Refused([&] { daybook.Write({.use_reserve = false}, overflow); }).reason,
              Refusal::Reason::kDiskFull);
    EXPECT_EQ(file_size(data_dir() / "reserve"), reserve);
  }
  Reopen();
  EXPECT_EQ(Listed(), Ids{ended.record.id});
}

TEST_F(DaybookTest, IsInABackup) {
  const Ids ids = AddEnded(5);
  store().Backup(root() / "backup");
  EXPECT_FALSE(exists(root() / "backup/cleave.db-wal"));
  Reopen("backup");
  ExpectExactly(ids);
}

TEST_F(DaybookTest, HoldsItsRequestIdsAndReleasesDependants) {
  const JobId parent = AddEnded(1)[0];
  const JobWrite repeat = NewJob(State::kSucceeded, {.request_id = std::to_string(parent)});
  EXPECT_EQ(Skipped(repeat), Ids{repeat.record.id});

  const std::array twins = {NewJob(State::kSucceeded, {.request_id = "twin"}),
                            NewJob(State::kSucceeded, {.request_id = "twin"})};
  EXPECT_EQ(writer().Commit(twins), Ids{twins[1].record.id});

  const JobId child = Add(State::kWaiting, {.after = AddEnded(1)});
  AddEnded(1);
  EXPECT_EQ(IdsOf(writer().ClaimDue(At(5), 9)), Ids{child});
}

TEST_F(DaybookTest, ListsInOrderWithTheDatabaseWhateverThePageSize) {
  std::mt19937 random(1);
  Ids all;
  Ids marked;
  for (int commit = 0; commit < 24; ++commit) {
    const bool mark = random() % 2 == 0;
    const Ids ids = AddEnded(1 + random() % 30, mark ? Labels{{"a", "b"}} : Labels{});
    all.insert(all.end(), ids.begin(), ids.end());
    if (mark) marked.insert(marked.end(), ids.begin(), ids.end());
    if (commit == 15) TidyFully(At(0));
  }
  for (const size_t limit : {1, 7, 100, 1000}) {
    EXPECT_EQ(Listed({.limit = limit}), all);
    EXPECT_EQ(Listed({.labels = {{"a", "b"}}, .limit = limit}), marked);
  }
}

}  // namespace
}  // namespace cleave
