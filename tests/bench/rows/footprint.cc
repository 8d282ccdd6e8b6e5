// What the daemon takes from its machine when it has little to do, and after it has done a lot.

#include <unistd.h>

#include <chrono>
#include <ctime>
#include <fstream>
#include <thread>

#include <fmt/core.h>

#include "tests/bench/harness/daemon.h"
#include "tests/bench/harness/echoes.h"
#include "tests/bench/harness/row.h"

namespace cleave::bench {
namespace {

double CpuSecondsOf(const Daemon& daemon) {
  clockid_t clock = 0;
  timespec time{};
  Check(clock_getcpuclockid(daemon.pid(), &clock) == 0 && clock_gettime(clock, &time) == 0,
        "cannot read the daemon's CPU time");
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) / 1e9;
}

// Of one CPU, while `work` runs.
double CpuPercentOf(const Daemon& daemon, FunctionRef<void()> work) {
  const double before = CpuSecondsOf(daemon);
  const double seconds = Seconds(work);
  return 100 * (CpuSecondsOf(daemon) - before) / seconds;
}

double ResidentMegabytesOf(const Daemon& daemon) {
  double size = 0;
  double resident = 0;
  std::ifstream(fmt::format("/proc/{}/statm", daemon.pid())) >> size >> resident;
  return resident * getpagesize() / 1e6;
}

Result MeasureIdleCpu() {
  const Daemon daemon;
  daemon.Cleave({"run", "fib", "-i", "30"});
  std::this_thread::sleep_for(std::chrono::seconds(1));
  return {CpuPercentOf(daemon, [] { std::this_thread::sleep_for(std::chrono::seconds(6)); })};
}

Result MeasureLightCpu() {
  const Daemon daemon;
  client::Client client({.server = daemon.address()});
  return {CpuPercentOf(daemon, [&] {
    const Deadline start = Clock::now();
    for (int job = 1; job <= 50; ++job) {
      TimeEcho(client, /*ephemeral=*/false);
      std::this_thread::sleep_until(start + job * std::chrono::milliseconds(100));
    }
  })};
}

Result MeasureIdleMemory() {
  const Daemon daemon;
  daemon.Cleave({"run", "fib", "-i", "30"});
  return {ResidentMegabytesOf(daemon)};
}

// A tenth of the jobs are durable, which is as many as fit a row's time.
Result MeasureLevelMemory() {
  const Daemon daemon;
  client::Client client({.server = daemon.address()});
  const auto run_millions = [&](int millions) {
    for (int i = 0; i < millions; ++i) {
      AwaitEchoes(client, /*ephemeral=*/true, 900'000, 512);
      AwaitEchoes(client, /*ephemeral=*/false, 100'000, 512);
    }
    return ResidentMegabytesOf(daemon);
  };
  const double half_way = run_millions(5);
  const double end = run_millions(5);
  return {.ratio = end / half_way, .figures = {{"after_5m_mb", half_way}, {"after_10m_mb", end}}};
}

const Registered kIdleCpuRow(
    {.name = "idle_cpu", .ratio = "% of one CPU", .at_most = 0.1, .run = MeasureIdleCpu});
const Registered kLightCpuRow({.name = "light_cpu",
                               .ratio = "% of one CPU at 10 jobs a second",
                               .at_most = 2,
                               .run = MeasureLightCpu});
const Registered kIdleMemoryRow(
    {.name = "idle_memory", .ratio = "resident MB", .at_most = 40, .run = MeasureIdleMemory});
const Registered kLevelMemoryRow({.name = "level_memory",
                                  .ratio = "after 10 million jobs / after 5",
                                  .at_most = 1.1,
                                  .run = MeasureLevelMemory});

}  // namespace
}  // namespace cleave::bench
