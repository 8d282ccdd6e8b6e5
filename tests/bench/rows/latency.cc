// How long one small job takes: alone, beside a big one, after a silence, and as a whole command.

#include <algorithm>
#include <chrono>
#include <string>
#include <thread>
#include <vector>

#include "tests/bench/harness/daemon.h"
#include "tests/bench/harness/echoes.h"
#include "tests/bench/harness/row.h"

namespace cleave::bench {
namespace {

std::vector<double> Samples(size_t count, FunctionRef<double()> measure) {
  std::vector<double> samples(count);
  for (double& sample : samples) sample = measure();
  return samples;
}

Result MeasureLatency() {
  constexpr size_t kCalls = 3000;
  const Daemon daemon;
  client::Client client({.server = daemon.address()});
  const std::string program = BinDir() / "grpc-echo";
  const std::string address = "unix:" + (daemon.folder() / "echo.sock").string();
  const Program bare_server({program, address});
  AwaitServer(bare_server, [&] { RunProgram({program, address, "1"}); });

  std::vector<double> bare;
  std::vector<double> ours;
  for (int round = 0; round < 11; ++round) {
    bare.push_back(std::stod(RunProgram({program, address, std::to_string(kCalls)})));
    ours.push_back(Median(Samples(kCalls, [&] { return TimeEcho(client, /*ephemeral=*/true); })));
  }
  const double durable =
      Median(Samples(500, [&] { return TimeEcho(client, /*ephemeral=*/false); }));
  return {.ratio = Median(ours) / Median(bare),
          .figures = {{"ours_us", Median(ours) * 1e6},
                      {"bare_us", Median(bare) * 1e6},
                      {"ours_durable_us", durable * 1e6}}};
}

// Returns once a job that would fill the `cpu` pool for days is running.
client::JobId StartEndlessJob(client::Client& client) {
  const client::JobId id = client.SubmitAsync({.kind = "fib"}, "75").Get().id;
  client::Job job;
  do {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    job = client.Get(id);
    Check(!IsFinal(job.state), "the endless job has ended");
  } while (job.state != client::State::kRunning);
  return id;
}

Result MeasureBeside() {
  const Daemon daemon;
  client::Client client({.server = daemon.address()});
  const client::JobId big = StartEndlessJob(client);
  Result result;
  for (const bool ephemeral : {true, false}) {
    const auto samples = Samples(1000, [&] {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
      return 1e3 * Seconds([&] {
               const auto small = client.Run({.kind = "fib", .ephemeral = ephemeral}, "10");
               Check(small.output.starts_with("55"), "the small job's answer is wrong");
             });
    });
    const std::string name = ephemeral ? "ephemeral" : "durable";
    result.figures.emplace_back(name + "_p50_ms", Median(samples));
    result.figures.emplace_back(name + "_p99_ms", Percentile(samples, 0.99));
    result.ratio = std::max(result.ratio, result.figures.back().second);
  }
  client.Cancel(big);
  return result;
}

Result MeasureCancel() {
  const Daemon daemon;
  client::Client client({.server = daemon.address()});
  const auto samples = Samples(40, [&] {
    const client::JobId id = StartEndlessJob(client);
    return 1e3 * Seconds([&] {
             Check(client.Cancel(id).state == client::State::kCancelled,
                   "the job was not cancelled");
             while (client.GetPool("cpu").stats.active_threads > 0) std::this_thread::yield();
           });
  });
  return {.ratio = Median(samples), .figures = {{"worst_ms", Percentile(samples, 1)}}};
}

Result MeasureFirstReply() {
  const Daemon daemon;
  client::Client client({.server = daemon.address()});
  TimeEcho(client, /*ephemeral=*/true);
  const auto samples = Samples(5, [&] {
    std::this_thread::sleep_for(std::chrono::seconds(2));
    return 1e3 * TimeEcho(client, /*ephemeral=*/true);
  });
  return {.ratio = Median(samples), .figures = {{"worst_ms", Percentile(samples, 1)}}};
}

Result MeasureTinyRun() {
  const Daemon daemon;
  const auto samples = Samples(100, [&] {
    return 1e3 * Seconds([&] {
             Check(daemon.Cleave({"run", "echo", "-i", "hi"}) == "hi", "the echo is wrong");
           });
  });
  return {.ratio = Median(samples), .figures = {{"p99_ms", Percentile(samples, 0.99)}}};
}

const Registered kLatencyRow(
    {.name = "latency", .ratio = "ours / bare gRPC", .at_most = 1.4, .run = MeasureLatency});
const Registered kBesideRow({.name = "beside",
                             .ratio = "small job's p99 in a full pool, ms",
                             .at_most = 5,
                             .run = MeasureBeside});
const Registered kCancelRow(
    {.name = "cancel", .ratio = "cancel to stopped, ms", .at_most = 10, .run = MeasureCancel});
const Registered kFirstReplyRow({.name = "first_reply",
                                 .ratio = "after 2 s of silence, ms",
                                 .at_most = 2,
                                 .run = MeasureFirstReply});
const Registered kTinyRunRow({.name = "tiny_run",
                              .ratio = "cleave run, start to exit, ms",
                              .at_most = 25,
                              .run = MeasureTinyRun});

}  // namespace
}  // namespace cleave::bench
