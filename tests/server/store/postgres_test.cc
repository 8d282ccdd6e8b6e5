// Puts the PostgreSQL store through the conformance suite, and tests what it adds for several
// nodes.
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>

#include <csignal>
#include <set>
#include <thread>

#include <fmt/format.h>
#include <libpq-fe.h>

#include "server/store/postgres_store.h"
#include "tests/server/store/conformance.h"

namespace cleave {
namespace {

// One real server for the whole program, with a database for each test.
class PrivateServer {
 public:
  static PrivateServer& Get() {
    static PrivateServer server;
    return server;
  }

  // Of the database that belongs to a test's folder.
  std::string Connection(const std::filesystem::path& root) {
    const std::string name = root.filename();
    if (databases_.insert(name).second) Sql(Connect("postgres"), "CREATE DATABASE \"" + name + '"');
    return Connect(name);
  }

  static void Sql(const std::string& connection, const std::string& sql) {
    PGconn* db = PQconnectdb(connection.c_str());
    PGresult* result = PQexec(db, sql.c_str());
    EXPECT_NE(PQresultStatus(result), PGRES_FATAL_ERROR) << PQerrorMessage(db);
    PQclear(result);
    PQfinish(db);
  }

 private:
  PrivateServer() {
    if (mkdtemp(dir_.data()) == nullptr) ThrowErrno("cannot create " + dir_);
    const std::array<const char*, 6> argv = {CLEAVE_RUN_POSTGRES, dir_.c_str(), "--fsync=off",
                                             "--log_min_messages=panic"};
    errno = posix_spawn(&pid_, argv[0], nullptr, nullptr, const_cast<char**>(argv.data()), environ);
    if (errno != 0) ThrowErrno("cannot start PostgreSQL");
    while (PQping(Connect("postgres").c_str()) != PQPING_OK) {
      if (waitpid(pid_, nullptr, WNOHANG) != 0) throw std::runtime_error("PostgreSQL has ended");
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
    }
  }

  ~PrivateServer() {
    kill(pid_, SIGQUIT);
    waitpid(pid_, nullptr, 0);
    std::filesystem::remove_all(dir_);
  }

  std::string Connect(const std::string& database) const {
    return fmt::format("host={} user=cleave dbname={}", dir_, database);
  }

  std::string dir_ = testing::TempDir() + "cleave-postgres-XXXXXX";
  pid_t pid_ = 0;
  std::set<std::string> databases_;
};

// The folders of one test are nodes of one store.
std::unique_ptr<Store> OpenNode(const std::filesystem::path& data_dir) {
  return OpenPostgresStore({.connection = PrivateServer::Get().Connection(data_dir.parent_path()),
                            .lease = std::chrono::minutes(5)},
                           data_dir);
}

INSTANTIATE_TEST_SUITE_P(Postgres, Conformance, testing::Values(OpenNode));

class Nodes : public StoreFixture {
 protected:
  Nodes() : StoreFixture(OpenNode) {}

  Sharing& sharing() { return *writer().sharing(); }
  void Sql(const std::string& sql) {
    PrivateServer::Sql(PrivateServer::Get().Connection(root()), sql);
  }

  // Stands in for another node that acts straight after the next claim, before its job is read.
  void AfterNextClaim(const std::string& sql) {
    Sql(fmt::format(R"sql(
      CREATE SEQUENCE cleave.claims;
      CREATE FUNCTION cleave.rival() RETURNS trigger LANGUAGE plpgsql AS
        $$ BEGIN IF nextval('claims') = 1 THEN {}; END IF; RETURN NULL; END $$;
      CREATE TRIGGER rival AFTER UPDATE OF claim ON cleave.unfinished
        EXECUTE FUNCTION cleave.rival())sql",
                    sql));
  }

  Ids AwaitLoss() {
    for (;; std::this_thread::sleep_for(std::chrono::milliseconds(5))) {
      if (Ids lost = sharing().KeepLease(); !lost.empty()) return lost;
    }
  }

  std::unique_ptr<Store> other = OpenNode(root() / "other");
};

TEST_F(Nodes, StartAtOnceOnAnEmptyDatabase) {
  Close();
  other.reset();
  Sql("SET client_min_messages = error; DROP SCHEMA cleave CASCADE");
  std::array<std::unique_ptr<Store>, 6> nodes;
  {
    std::array<std::jthread, nodes.size()> starts;
    for (size_t i = 0; i < nodes.size(); ++i) {
      starts[i] = std::jthread([&, i] { nodes[i] = OpenNode(root() / std::to_string(i)); });
    }
  }
  Reopen();
  EXPECT_EQ(sharing().nodes(), nodes.size() + 1);
}

TEST_F(Nodes, WaitForOneThatIsSlowToMakeTheSchema) {
  const std::string connection = PrivateServer::Get().Connection(root());
  const std::unique_ptr<PGconn, void (*)(PGconn*)> maker(PQconnectdb(connection.c_str()), PQfinish);
  PQclear(PQexec(maker.get(), "BEGIN; SELECT pg_advisory_xact_lock(x'434c5645'::int)"));
  // Longer than a statement is given, which is a quarter of the lease.
  ASSERT_EQ(PQsendQuery(maker.get(), "SELECT pg_sleep(3.5); COMMIT"), 1);
  EXPECT_NO_THROW(OpenPostgresStore({connection, std::chrono::seconds(12)}, root() / "third"));
}

TEST_F(Nodes, RefuseANewerFormat) {
  Sql("UPDATE cleave.format SET version = 2");
  EXPECT_NE(std::string(Refused([&] { Reopen(); }).what()).find("format version 2"),
            std::string::npos);
}

TEST_F(Nodes, KeepAPasswordOutOfErrors) {
  for (const char* connection : {"password=my hunter2", "host=/nowhere password=hunter2"}) {
    const Refusal refusal = Refused([&] { OpenPostgresStore({connection}, root() / "third"); });
    EXPECT_EQ(std::string(refusal.what()).find("hunter2"), std::string::npos) << refusal.what();
  }
}

TEST_F(Nodes, NeverClaimTheSameJob) {
  std::vector<JobWrite> writes(1000);
  std::ranges::generate(writes, [&] { return NewJob(State::kQueued); });
  writer().Commit(writes);
  const auto claim_all = [](StoreWriter& node, Ids& ids) {
    for (Ids some; !(some = IdsOf(node.Claim({"p", {"k"}, false, 7}))).empty();) {
      ids.insert(ids.end(), some.begin(), some.end());
    }
  };
  Ids here;
  Ids there;
  std::jthread rival([&] { claim_all(other->writer(), there); });
  claim_all(writer(), here);
  rival.join();
  here.insert(here.end(), there.begin(), there.end());
  EXPECT_EQ(here.size(), writes.size());
  EXPECT_EQ(std::set(here.begin(), here.end()).size(), writes.size());
}

TEST_F(Nodes, LearnThatAJobWasSeized) {
  const JobRecord job = writer().Seize(Add(State::kQueued)).value();
  EXPECT_TRUE(other->writer().sharing()->ClaimFree({&job.id, 1}).empty());
  other->writer().Seize(job.id);
  EXPECT_EQ(AwaitLoss(), Ids{job.id});
  EXPECT_EQ(Skipped(Change(job, State::kSucceeded)), Ids{job.id});
}

TEST_F(Nodes, AreNotGivenAJobThatEndedAsTheyClaimedIt) {
  const JobId ended = Add(State::kQueued);
  const JobId kept = Add(State::kQueued);
  AfterNextClaim(fmt::format("DELETE FROM unfinished WHERE id = {}", ended));
  const std::vector<JobRecord> jobs = writer().Claim({"p", {"k"}, false, 2});
  ASSERT_EQ(IdsOf(jobs), Ids{kept});
  EXPECT_EQ(Skipped(Change(jobs[0], State::kSucceeded)), Ids{});
}

TEST_F(Nodes, SeizeAgainWhatIsTakenAsTheySeizeIt) {
  const JobId id = Add(State::kQueued);
  AfterNextClaim("UPDATE unfinished SET claim = claim + 1");
  EXPECT_EQ(Skipped(Change(writer().Seize(id).value(), State::kCancelled)), Ids{});
}

TEST_F(Nodes, LoseTheirJobsWithTheirLease) {
  const JobRecord job = writer().Seize(Add(State::kQueued)).value();
  Commit(Change(job, State::kRunning));
  Sql("UPDATE cleave.nodes SET expires = now() WHERE id = 1");
  while (other->writer().ClaimDue(At(0), 1).empty()) other->writer().sharing()->KeepLease();
  EXPECT_EQ(Skipped(Change(job, State::kSucceeded)), Ids{job.id});
  EXPECT_EQ(store().Get(job.id)->status.state, State::kRunning);
}

TEST_F(Nodes, SeeEachOthersChanges) {
  JobRecord job = writer().Seize(Add(State::kQueued)).value();
  const std::array<Sharing::Seen, 2> seen = {{{job.id, job.revision}, {job.id + 1, 0}}};
  Sharing& watcher = *other->writer().sharing();
  ASSERT_EQ(IdsOf(watcher.Changed(seen)), Ids{job.id + 1});
  EXPECT_FALSE(watcher.Changed(seen)[0].spec);
  ++job.revision;
  Commit(Change(job, State::kFailed));
  EXPECT_EQ(watcher.Changed(seen).at(0).status.state, State::kFailed);
}

TEST_F(Nodes, EvictTheOldestOrTheLeastUrgent) {
  const JobId oldest = Add(State::kQueued, {.kind = "b", .priority = 1});
  Add(State::kQueued, {.kind = "a", .priority = 1});
  const JobId idlest = Add(State::kQueued, {.kind = "a"});
  EXPECT_EQ(IdsOf(sharing().ClaimVictims("p", true, 1)), Ids{idlest});
  EXPECT_EQ(IdsOf(sharing().ClaimVictims("p", false, 1)), Ids{oldest});
}

TEST_F(Nodes, HidePartsAndKeepThemWhileTheirJobRuns) {
  JobWrite running = NewJob(State::kRunning);
  running.release = false;
  const JobId whole = Commit(running);
  const JobId part = Add(State::kSucceeded, {.batch = true, .part_of = whole});
  EXPECT_EQ(IdsOf(store().List({}).jobs), Ids{whole});
  TidyFully(At(99));
  EXPECT_TRUE(store().Get(part));
  Finish(whole, State::kSucceeded);
  TidyFully(At(0));
  EXPECT_FALSE(store().Get(part));
}

}  // namespace
}  // namespace cleave
