// A live view of the pools and the running jobs.
#include <poll.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "client/command/commands.h"
#include "client/command/console.h"
#include "client/command/interrupt.h"
#include "client/command/views.h"
#include "util/text.h"
#include "util/units.h"

namespace cleave::client {
namespace {

struct Sample {
  std::vector<Pool> pools;
  Deadline time = Clock::now();
};

// What a pool did between two samples. All but the utilisation are for each second.
struct Rates {
  double utilisation = 0;
  double finished = 0;
  double failed = 0;
  double rejected = 0;
  double steals = 0;
};

Rates RatesOf(const Pool& pool, const Sample& before, const Sample& now) {
  const auto earlier = std::ranges::find(before.pools, pool.name, &Pool::name);
  if (earlier == before.pools.end()) return {};
  const double seconds = Seconds(now.time - before.time);
  // A restart of the server sets its counts back.
  const auto rate = [&](auto to, auto from) {
    return to > from ? static_cast<double>(to - from) / seconds : 0;
  };
  const PoolStats& to = pool.stats;
  const PoolStats& from = earlier->stats;
  const double capacity = pool.parallelism > 0 ? pool.parallelism : pool.max_threads;
  return {std::min(1.0, rate(Seconds(to.busy_time), Seconds(from.busy_time)) / capacity),
          rate(to.finished_jobs, from.finished_jobs), rate(to.failed_jobs, from.failed_jobs),
          rate(to.rejected_jobs, from.rejected_jobs), rate(to.steals, from.steals)};
}

std::string ShortRate(double rate) {
  if (rate >= 1e6) return fmt::format("{:.1f}M", rate / 1e6);
  return rate >= 1e4 ? fmt::format("{:.0f}k", rate / 1e3) : fmt::format("{:.0f}", rate);
}

std::string PoolRates(const Sample& before, const Sample& now) {
  constexpr size_t kBarWidth = 8;
  Table table({"POOL", "UTILISATION", ">ACTIVE", ">QUEUED", ">OLDEST", ">DONE/S", ">FAIL/S",
               ">REJ/S", ">STEAL/S"});
  for (const Pool& pool : now.pools) {
    const Rates rates = RatesOf(pool, before, now);
    const std::string bar(std::lround(rates.utilisation * kBarWidth), '#');
    table.Add({pool.name,
               pool.paused
                   ? "paused"
                   : fmt::format("{:.<{}} {:3.0f}%", bar, kBarWidth, 100 * rates.utilisation),
               fmt::format("{}/{}", pool.stats.active_threads, pool.max_threads), QueueOf(pool),
               pool.stats.queued_jobs > 0 ? FormatDuration(pool.stats.oldest_queued) : "-",
               ShortRate(rates.finished), ShortRate(rates.failed), ShortRate(rates.rejected),
               ShortRate(rates.steals)});
  }
  return table.Take();
}

std::string RunningJobs(Client& client, size_t limit) {
  Table table({"RUNNING", "KIND", "POOL", ">TIME", ">ATTEMPT", "PROGRESS"});
  const bool more = client.List({.state = State::kRunning}, limit, [&](std::span<const Job> jobs) {
    for (const Job& job : jobs) {
      table.Add({job.id, job.kind, job.pool, RunTime(job), std::to_string(job.attempts),
                 ProgressOf(job)});
    }
  });
  if (more) table.Add({"..."});
  return table.Take();
}

std::string RatesAsJson(const Sample& before, const Sample& now) {
  std::string lines;
  for (const Pool& pool : now.pools) {
    const Rates rates = RatesOf(pool, before, now);
    lines += ToJson(pool)
                 .Add("utilisation", rates.utilisation)
                 .Add("finished_per_second", rates.finished)
                 .Add("failed_per_second", rates.failed)
                 .Add("rejected_per_second", rates.rejected)
                 .Add("steals_per_second", rates.steals)
                 .Line();
  }
  return lines;
}

// The terminal's second screen, with keys read as they are pressed.
class FullScreen {
 public:
  FullScreen() : has_keys_(tcgetattr(STDIN_FILENO, &saved_) == 0) {
    termios raw = saved_;
    raw.c_lflag &= ~(ICANON | ECHO);
    // Suspending would leave the shell on this screen.
    raw.c_cc[VSUSP] = _POSIX_VDISABLE;
    if (has_keys_) tcsetattr(STDIN_FILENO, TCSANOW, &raw);
    Print("\x1b[?1049h");
  }

  ~FullScreen() { Restore(); }

  static void Draw(std::string_view text) {
    const auto [columns, rows] = SizeOfTerminal(STDOUT_FILENO);
    std::string frame = "\x1b[H";
    for (size_t row = 1; row < rows && !text.empty(); ++row) {
      const size_t end = text.find('\n');
      frame += fmt::format("\x1b[K{}\n", Clip(text.substr(0, end), columns));
      text.remove_prefix(end + 1);
    }
    Print(frame + "\x1b[J");
  }

  // False if the user has asked to leave. Any other key ends the pause.
  bool Pause(std::chrono::nanoseconds time) const {
    pollfd keys{.fd = has_keys_ ? STDIN_FILENO : -1, .events = POLLIN};
    const auto milliseconds = std::chrono::ceil<std::chrono::milliseconds>(time).count();
    if (poll(&keys, 1, static_cast<int>(milliseconds)) <= 0) return true;
    char key = 0;
    return read(STDIN_FILENO, &key, 1) == 1 && key != 'q';
  }

 private:
  void Restore() const {
    std::fputs("\x1b[?1049l", stdout);
    std::fflush(stdout);
    if (has_keys_) tcsetattr(STDIN_FILENO, TCSANOW, &saved_);
  }

  termios saved_{};
  const bool has_keys_;
  const OnInterrupt interrupt_{[this] { Restore(); }};
};

}  // namespace

ExitStatus TopCommand(Client& client, const Arguments& arguments) {
  Sample now{client.Pools()};
  if (arguments.json || isatty(STDOUT_FILENO) == 0) {
    std::this_thread::sleep_for(arguments.interval);
    const Sample before = std::exchange(now, {client.Pools()});
    Print(arguments.json ? RatesAsJson(before, now)
                         : PoolRates(before, now) + '\n' + RunningJobs(client, arguments.limit));
    return kExitSuccess;
  }
  const FullScreen screen;
  // The first rates come from a short pause, so that the screen does not stay empty.
  for (auto pause = arguments.interval / 10; screen.Pause(pause); pause = arguments.interval) {
    const Sample before = std::exchange(now, {client.Pools()});
    const ServerStatus status = client.Status();
    const std::string text =
        fmt::format("cleaved {} at {}   q quits\n{}\n{}\n", Printable(status.version),
                    Printable(client.address()),
                    status.problem.empty() ? "" : "not serving: " + Printable(status.problem),
                    PoolRates(before, now));
    // Less a heading, the mark for more jobs, and the cursor's line.
    const size_t used = std::ranges::count(text, '\n') + 3;
    const size_t rows = std::max(SizeOfTerminal(STDOUT_FILENO).rows, used);
    FullScreen::Draw(text + RunningJobs(client, rows - used));
  }
  return kExitSuccess;
}

}  // namespace cleave::client
