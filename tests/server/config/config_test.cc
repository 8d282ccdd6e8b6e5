// That each key reaches its field. tests/e2e/test_configuration.py has the mistakes.
#include "server/config/config.h"

#include <unistd.h>

#include <fstream>

#include <gtest/gtest.h>

#include "cleave/base/cpus.h"
#include "cleave/base/scope_exit.h"
#include "server/config/names.h"

namespace cleave {
namespace {

using namespace std::chrono_literals;  // NOLINT(google-build-using-namespace)
using Strings = std::vector<std::string>;

const std::filesystem::path kFolder = testing::TempDir();

Config Read(std::string_view text) {
  const auto file = kFolder / ("cleave-" + std::to_string(getpid()) + ".yaml");
  const ScopeExit clean_up([&] { remove(file); });
  std::ofstream(file) << text;
  return ReadConfig(file, DefaultConfig({{.name = "echo", .pool = "io"}}));
}

PoolConfig ReadPool(const std::string& name, const std::string& entry) {
  const Config config = Read("pools: {" + name + ": " + entry + "}");
  return *FindNamed(config.pools, name);
}

KindConfig ReadKind(const std::string& entry) { return Read("kinds:\n  k: " + entry).kinds.back(); }

TEST(Config, ReadsTheDaemonsSettings) {
  const Config config = Read(R"(
listen: [0.0.0.0:7070, "plain://[::1]:80", unix:extra.sock]
tls: {cert: c.pem, key: /k.pem, client_ca: a/../ca.pem}
auth: {submit_tokens: s, admin_tokens: a, admin_clients: [ops, ci], anonymous: submit}
metrics_listen: off
log: {format: json, level: warning}
retention: 36h
retry_delay: 1s
shutdown_grace: 0
limits: {input_size: 1KiB, output_size: 2kB, batch_items: 3, log_size: 4, min_free_disk: 5,
         connections: 6, calls: 7, uploads: 8, reply_buffer: 9})");

  EXPECT_EQ(config.rpc.listen, (std::vector<ListenAddress>{
                                   {Transport::kTls, "0.0.0.0", 7070},
                                   {Transport::kPlain, "::1", 80},
                                   {Transport::kUnix, kFolder / "extra.sock"},
                               }));
  EXPECT_EQ(config.rpc.tls.cert, kFolder / "c.pem");
  EXPECT_EQ(config.rpc.tls.key, "/k.pem");
  EXPECT_EQ(config.rpc.tls.client_ca, kFolder / "ca.pem");
  EXPECT_EQ(config.rpc.auth.submit_tokens, kFolder / "s");
  EXPECT_EQ(config.rpc.auth.admin_tokens, kFolder / "a");
  EXPECT_EQ(config.rpc.auth.admin_clients, (Strings{"ops", "ci"}));
  EXPECT_EQ(config.rpc.auth.anonymous, Role::kSubmit);
  EXPECT_EQ(config.rpc.limits, (RpcLimits{6, 7, 8, 9}));
  EXPECT_FALSE(config.metrics_listen);
  EXPECT_EQ(config.log.format, LogFormat::kJson);
  EXPECT_EQ(config.log.level, LogLevel::kWarning);
  EXPECT_EQ(config.jobs.retention, 36h);
  EXPECT_EQ(config.jobs.retry_delay, 1s);
  EXPECT_EQ(config.shutdown_grace, 0s);
  const auto [input, output, items, log, disk] = config.jobs.limits;
  EXPECT_EQ(std::tuple(input, output, items, log, disk), std::tuple(1024U, 2000U, 3U, 4U, 5U));
}

TEST(Config, ReadsEachSortOfKind) {
  const KindConfig command = ReadKind(R"({pool: text, command: [grep, "{a}", 007, no, ""],
      description: d, retries: 2, timeout: 1m, on_interrupt: fail, params: {a: , b: "", c: 1.50},
      env: {Path: x}, working_dir: w, memory_limit: 1GiB, cpu_limit: 5s, kill_after: 1s,
      ok_exit: [0, 1], split: lines, merge: cat})");
  EXPECT_EQ(command.pool, "text");
  EXPECT_EQ(command.description, "d");
  EXPECT_EQ(command.retries, 2U);
  EXPECT_EQ(command.timeout, 1min);
  EXPECT_EQ(command.on_interrupt, OnInterrupt::kFail);
  EXPECT_TRUE(command.location.ends_with(".yaml:2"));
  const ProcessConfig process{.argv = {"grep", "{a}", "007", "no", ""},
                              .env = {{"Path", "x"}},
                              .working_dir = kFolder / "w",
                              .memory_limit = 1 << 30,
                              .cpu_limit = 5s,
                              .kill_after = 1s,
                              .params = {{"a", std::nullopt}, {"b", ""}, {"c", "1.50"}}};
  EXPECT_EQ(std::get<CommandConfig>(command.body), (CommandConfig{process, {0, 1}, true, {"cat"}}));

  const KindConfig worker = ReadKind("{max_depth: 3, max_tasks: 4, idle_timeout: 2s, worker: w}");
  EXPECT_EQ(worker.pool, "cpu");
  EXPECT_EQ(std::get<WorkerConfig>(worker.body),
            (WorkerConfig{{.argv = {"w"}, .working_dir = kFolder.parent_path()}, 2s, 3, 4}));

  EXPECT_EQ(std::get<PluginConfig>(ReadKind("{plugin: p.so}").body).library, kFolder / "p.so");
}

TEST(Config, APoolsLeftOutKeysFollowThoseGiven) {
  const auto sizes = [](const PoolConfig& pool) {
    return std::array{pool.parallelism, pool.executor.core_threads, pool.executor.max_threads};
  };
  using Sizes = std::array<size_t, 3>;
  const size_t cpus = UsableCpus();
  EXPECT_EQ(sizes(ReadPool("p", "{}")), (Sizes{0, cpus, cpus}));
  EXPECT_EQ(sizes(ReadPool("p", "{type: fork_join}")), (Sizes{cpus, cpus, cpus}));
  EXPECT_EQ(sizes(ReadPool("p", "{parallelism: 7}")), (Sizes{7, 7, 7}));
  EXPECT_EQ(sizes(ReadPool("p", "{parallelism: 7, core_threads: 2}")), (Sizes{7, 2, 2}));
  EXPECT_EQ(sizes(ReadPool("p", "{parallelism: 7, max_threads: 9}")), (Sizes{7, 7, 9}));
  EXPECT_EQ(sizes(ReadPool("p", "{max_threads: 1}")), (Sizes{0, 1, 1}));
  EXPECT_EQ(sizes(ReadPool("io", "{rejection: block}")), (Sizes{0, 64, 64}));
  EXPECT_EQ(sizes(ReadPool("cpu", "{core_threads: 1}")), (Sizes{cpus, 1, 1}));
  EXPECT_EQ(sizes(ReadPool("cpu", "{type: thread_pool}")), (Sizes{0, cpus, cpus}));
}

TEST(Config, AChangeLeavesASettingThatWasChosenApart) {
  const PoolConfig before = ReadPool("p", "{parallelism: 4, core_threads: 2, max_threads: 3}");
  EXPECT_EQ(DescribeChanges(before, Changed(before, {.parallelism = 8})), "parallelism 4 -> 8");
  EXPECT_EQ(DescribeChanges(before, Changed(before, {.core_threads = 1, .keep_alive = 3s})),
            "core_threads 2 -> 1, keep_alive 1m -> 3s");
  EXPECT_EQ(DescribeChanges(before, Changed(before, {.keep_alive = 60'001ms})),
            "keep_alive 1m -> 60.001s");
  // The API takes a few days more than a file does.
  EXPECT_EQ(DescribeChanges(before, Changed(before, {.keep_alive = std::chrono::years(100)})),
            "keep_alive 1m -> 3155695200s");
  EXPECT_THROW(Changed(before, {.core_threads = 4}), std::invalid_argument);
}

}  // namespace
}  // namespace cleave
