// Small jobs that are accepted and finished on disk, beside a Redis list that syncs every write.

#include <string>

#include <fmt/core.h>

#include "tests/bench/harness/daemon.h"
#include "tests/bench/harness/echoes.h"
#include "tests/bench/harness/row.h"
#include "tests/bench/harness/socket.h"

namespace cleave::bench {
namespace {

class RedisQueue {
 public:
  RedisQueue()
      : server_({RequireProgram("redis-server", "redis-server"), "--port", "0", "--unixsocket",
                 folder_.path() / "socket", "--dir", folder_.path(), "--save", "", "--appendonly",
                 "yes", "--appendfsync", "always", "--auto-aof-rewrite-percentage", "0"}) {
    AwaitServer(server_, [&] { socket_ = Socket(folder_.path() / "socket"); });
  }

  void RunEchoes(size_t jobs, size_t pipelined) {
    const std::string value = fmt::format("${}\r\n{}\r\n", kEchoInput.size(), kEchoInput);
    std::string pushes;
    std::string lengths;
    std::string pops;
    std::string values;
    for (size_t i = 1; i <= pipelined; ++i) {
      pushes += "*3\r\n$5\r\nLPUSH\r\n$1\r\nq\r\n" + value;
      lengths += fmt::format(":{}\r\n", i);
      pops += "*2\r\n$4\r\nRPOP\r\n$1\r\nq\r\n";
      values += value;
    }
    for (size_t done = 0; done < jobs; done += pipelined) {
      Exchange(pushes, lengths);
      Exchange(pops, values);
    }
  }

 private:
  void Exchange(std::string_view commands, std::string_view expected) {
    socket_.Send(commands);
    Check(socket_.Receive(expected.size()) == expected, "Redis's reply is wrong");
  }

  TempDir folder_;
  Program server_;
  Socket socket_;
};

Result MeasureDurable() {
  constexpr size_t kJobs = 512 * 100;
  RedisQueue redis;
  const Daemon daemon;
  client::Client narrow({.server = daemon.address(), .max_in_flight = 64});
  client::Client wide({.server = daemon.address(), .max_in_flight = 512});
  const auto seconds = MedianSecondsInTurn(
      5,
      {[&] { redis.RunEchoes(kJobs, 64); }, [&] { RunEchoes(narrow, /*ephemeral=*/false, kJobs); },
       [&] { AwaitEchoes(wide, /*ephemeral=*/false, kJobs, 64); },
       [&] { redis.RunEchoes(kJobs, 512); }, [&] { RunEchoes(wide, /*ephemeral=*/false, kJobs); }});
  return {.ratio = seconds[0] / seconds[1],
          .figures = {{"redis_per_s", kJobs / seconds[0]},
                      {"ours_per_s", kJobs / seconds[1]},
                      {"ours_futures_per_s", kJobs / seconds[2]},
                      {"redis_512_in_flight_per_s", kJobs / seconds[3]},
                      {"ours_512_in_flight_per_s", kJobs / seconds[4]}}};
}

const Registered kDurableRow({.name = "durable",
                              .ratio = "our rate / Redis's, both with 64 in flight",
                              .at_least = 2,
                              .run = MeasureDurable});

}  // namespace
}  // namespace cleave::bench
