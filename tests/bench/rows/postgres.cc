// Jobs in PostgreSQL: through one node beside bare SQL, and a batch on three nodes beside one.

#include <fcntl.h>

#include <list>
#include <memory>
#include <string>

#include <fmt/core.h>
#include <libpq-fe.h>

#include "tests/bench/harness/daemon.h"
#include "tests/bench/harness/echoes.h"
#include "tests/bench/harness/row.h"
#include "util/file.h"

namespace cleave::bench {
namespace {

class Postgres {
 public:
  Postgres() {
    RequireProgram("psql", "postgresql");
    AwaitServer(server_, [&] {
      db_.reset(PQconnectdb(connection_.c_str()));
      Sql("SELECT");
    });
  }

  std::string StoreSetting() const { return fmt::format("store: {{postgres: {}}}\n", connection_); }

  // Returns how many rows came back.
  int Sql(const std::string& sql) {
    const std::unique_ptr<PGresult, decltype(&PQclear)> result(PQexec(db_.get(), sql.c_str()),
                                                               PQclear);
    Check(PQresultStatus(result.get()) != PGRES_FATAL_ERROR, PQerrorMessage(db_.get()));
    return PQntuples(result.get());
  }

 private:
  TempDir folder_;
  Program server_{{SourceDir() / "tests/support/run-postgres", folder_.path()}};
  const std::string connection_ =
      fmt::format("host={} user=cleave dbname=postgres", folder_.path().string());
  std::unique_ptr<PGconn, decltype(&PQfinish)> db_{nullptr, PQfinish};
};

// The least that a queue in a table can do, with every statement prepared and synced.
void CreateBareQueue(Postgres& postgres, size_t group) {
  postgres.Sql(fmt::format(R"sql(
    SET enable_seqscan = off; SET enable_bitmapscan = off; SET jit = off;
    CREATE TABLE bare(id bigserial PRIMARY KEY, state int, input bytea, output bytea);
    CREATE INDEX ON bare(id) WHERE state = 0;
    PREPARE add AS INSERT INTO bare(state, input) SELECT 0, '{1}' FROM generate_series(1, {0});
    PREPARE claim AS UPDATE bare SET state = 1 WHERE id = ANY(ARRAY(
      SELECT id FROM bare WHERE state = 0 ORDER BY id LIMIT {0} FOR UPDATE SKIP LOCKED))
      RETURNING id, input;
    PREPARE finish AS UPDATE bare SET state = 2, output = input
      WHERE id > (SELECT currval('bare_id_seq') - {0}))sql",
                           group, kEchoInput));
}

Result MeasurePostgres() {
  constexpr size_t kGroup = 500;
  constexpr size_t kJobs = 100 * kGroup;
  Postgres postgres;
  CreateBareQueue(postgres, kGroup);
  const auto run_bare = [&] {
    for (size_t done = 0; done < kJobs; done += kGroup) {
      postgres.Sql("EXECUTE add");
      Check(postgres.Sql("EXECUTE claim") == kGroup, "the bare queue lost jobs");
      postgres.Sql("EXECUTE finish");
    }
  };
  const Daemon daemon(postgres.StoreSetting());
  client::Client client({.server = daemon.address()});
  const auto seconds = MedianSecondsInTurn(
      5, {run_bare, [&] { AwaitEchoes(client, /*ephemeral=*/false, kJobs, kGroup); }});
  return {.ratio = seconds[0] / seconds[1],
          .figures = {{"bare_per_s", kJobs / seconds[0]}, {"ours_per_s", kJobs / seconds[1]}}};
}

Result MeasureNodes() {
  constexpr int kItems = 240;
  const Postgres postgres;
  const std::string config = postgres.StoreSetting() + "pools: {io: {core_threads: 4}}";
  std::list<Daemon> nodes;
  const Daemon& first = nodes.emplace_back(config);
  const std::filesystem::path items = first.folder() / "items";
  std::string lines;
  for (int i = 0; i < kItems; ++i) lines += "100ms\n";
  WriteAll(OpenFile(items, O_WRONLY | O_CREAT).get(), lines, "cannot write the items");
  const auto run_batch = [&] { first.Cleave({"batch", "sleep", items}); };

  const double alone = Seconds(run_batch);
  for (int i = 0; i < 2; ++i) nodes.emplace_back(config);
  const double together = MedianSeconds(3, run_batch);
  return {.ratio = alone / together, .figures = {{"one_s", alone}, {"three_s", together}}};
}

const Registered kPostgresRow({.name = "postgres",
                               .ratio = "our rate / bare SQL's, 500 in flight",
                               .at_least = 0.6,
                               .run = MeasurePostgres});

const Registered kNodesRow({.name = "nodes",
                            .ratio = "a sleeping batch's time on one node / on three",
                            .at_least = 2.7,
                            .run = MeasureNodes});

}  // namespace
}  // namespace cleave::bench
