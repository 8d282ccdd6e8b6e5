// A load generator: sends one job again and again, and reports throughput and latency.
#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <chrono>
#include <cmath>
#include <exception>
#include <mutex>
#include <string>
#include <thread>
#include <utility>

#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include "cleave/base/futex.h"
#include "cleave/base/scope_exit.h"
#include "client/command/commands.h"
#include "client/command/console.h"
#include "client/command/views.h"
#include "util/units.h"

namespace cleave::client {
namespace {

// Counts durations in buckets that are under 1% wide, so memory does not grow with the run.
class Histogram {
 public:
  void Add(std::chrono::nanoseconds duration) {
    const auto value = static_cast<uint64_t>(duration.count());
    const size_t shift = std::bit_width(value >> kDigits);
    ++counts_[shift][value >> shift];
    ++total_;
  }

  std::chrono::nanoseconds Percentile(double percent) const {
    const double rank = std::ceil(percent / 100 * static_cast<double>(total_));
    uint64_t seen = 0;
    for (size_t shift = 0; shift < counts_.size(); ++shift) {
      for (uint64_t digits = 0; digits < counts_[shift].size(); ++digits) {
        seen += counts_[shift][digits];
        if (static_cast<double>(seen) >= rank) return std::chrono::nanoseconds(digits << shift);
      }
    }
    return {};
  }

  uint64_t total() const { return total_; }

 private:
  static constexpr size_t kDigits = 8;
  std::array<std::array<uint64_t, 1 << kDigits>, 64 - kDigits> counts_{};
  uint64_t total_ = 0;
};

class Load {
 public:
  // Returns when every job that it sent has ended.
  void Run(Client& client, const JobSpec& spec, std::string_view input,
           const Arguments& arguments) {
    const Deadline start = Clock::now();
    // RunEach is the lighter for the sender, but keeps no time and sends large inputs one by one.
    constexpr size_t kSmallInput = 64 << 10;
    if (arguments.rate == 0 && input.size() <= kSmallInput) {
      RunFlatOut(client, spec, input, start + arguments.duration);
    } else {
      RunWithFutures(client, spec, input, arguments, start);
    }
    seconds_ = Seconds(Clock::now() - start);
    if (arguments.rate == 0) return;
    // The pause after the last job belongs to the run as much as the others do.
    const auto sent = static_cast<double>(latencies_.total() + failed_ + refused_);
    seconds_ = std::max(seconds_, sent / static_cast<double>(arguments.rate));
  }

  ExitStatus Report(bool json) {
    const std::lock_guard lock(mutex_);
    if (error_) std::rethrow_exception(error_);
    const double rate = static_cast<double>(latencies_.total()) / seconds_;
    Json object;
    object.Add("succeeded", latencies_.total()).Add("failed", failed_).Add("refused", refused_);
    object.Add("seconds", seconds_).Add("jobs_per_second", rate);
    Table table;
    table.Add({"jobs", fmt::format("{} succeeded, {} failed, {} refused in {:.2f}s",
                                   latencies_.total(), failed_, refused_, seconds_)});
    table.Add({"throughput", fmt::format("{:.0f} jobs/s", rate)});
    for (const auto& [name, percent] : std::initializer_list<std::pair<std::string, double>>{
             {"p50", 50}, {"p90", 90}, {"p99", 99}, {"p999", 99.9}, {"max", 100}}) {
      object.Add(name + "_seconds", Seconds(latencies_.Percentile(percent)));
      table.Add({"latency " + name, FormatDuration(latencies_.Percentile(percent))});
    }
    Print(json ? object.Line() : table.Take());
    if (refused_ > 0) Warn("the first refusal: " + first_refusal_);
    if (failed_ > 0) {
      Warn("the first failure: " + first_failure_);
      return kExitJobFailed;
    }
    const bool all_refused = refused_ > 0 && latencies_.total() == 0;
    return all_refused ? kExitOverloaded : kExitSuccess;
  }

 private:
  void RunFlatOut(Client& client, const JobSpec& spec, std::string_view input, Deadline end) {
    absl::flat_hash_map<uint64_t, Deadline> sent_at;
    const auto next = [&, index = uint64_t{0}]() mutable -> std::optional<std::string_view> {
      const Deadline now = Clock::now();
      if (now >= end && index > 0) return std::nullopt;
      sent_at.emplace(index++, now);
      return input;
    };
    const auto on_result = [&](uint64_t index, const Result& result) {
      Count(result, sent_at.extract(index).mapped());
    };
    const auto on_refusal = [&](uint64_t index, const Error& error) {
      if (dynamic_cast<const Overloaded*>(&error) == nullptr) throw;
      sent_at.erase(index);
      CountRefusal(error);
    };
    client.RunEach(spec, next, {on_result, on_refusal});
  }

  void RunWithFutures(Client& client, const JobSpec& spec, std::string_view input,
                      const Arguments& arguments, Deadline start) {
    const ScopeExit finish([&] { AwaitFewerThan(1); });
    for (uint64_t sent = 0; !stopped_.load(std::memory_order_relaxed); ++sent) {
      AwaitFewerThan(arguments.concurrency);
      Deadline due = Clock::now();
      if (due - start >= arguments.duration && sent > 0) break;
      if (arguments.rate > 0) {
        // Latency counts from when a job should have left, so a stall cannot hide its own victims.
        due = start + std::chrono::duration_cast<Duration>(std::chrono::duration<double>(sent) /
                                                           arguments.rate);
        if (due - start >= arguments.duration) break;
        std::this_thread::sleep_until(due);
      }
      const Future<Result> future = client.RunAsync(spec, input);
      ++in_flight_;
      future.OnReady([this, due](const Future<Result>& ready) { Settle(ready, due); });
    }
  }

  void AwaitFewerThan(size_t jobs) {
    while (in_flight_ >= jobs) sender_.Park();
  }

  void Settle(const Future<Result>& future, Deadline due) {
    // Held to the end, so that Report, and then destruction, come after the last use of this.
    const std::lock_guard lock(mutex_);
    try {
      Count(future.Get(), due);
    } catch (const Overloaded& error) {
      CountRefusal(error);
    } catch (...) {
      error_ = std::current_exception();
      stopped_ = true;
    }
    --in_flight_;
    sender_.Unpark();
  }

  void Count(const Result& result, Deadline due) {
    if (result.ok()) {
      latencies_.Add(Clock::now() - due);
    } else if (failed_++ == 0) {
      first_failure_ = result.failure ? result.failure->message : Name(result.state);
    }
  }

  void CountRefusal(const Error& error) {
    if (refused_++ == 0) first_refusal_ = error.what();
  }

  std::atomic<size_t> in_flight_{0};
  std::atomic<bool> stopped_{false};
  Parker sender_;
  double seconds_ = 0;

  std::mutex mutex_;
  Histogram latencies_;
  uint64_t failed_ = 0;
  uint64_t refused_ = 0;
  std::string first_failure_;
  std::string first_refusal_;
  std::exception_ptr error_;
};

std::string ReadWhole(const Input& input) {
  std::string bytes;
  std::array<char, 16384> buffer;
  while (const size_t count = input.read(bytes.size(), buffer)) bytes.append(buffer.data(), count);
  return bytes;
}

}  // namespace

ExitStatus BenchCommand(Client& client, const Arguments& arguments) {
  JobSpec spec = arguments.spec;
  if (spec.kind.empty()) spec.kind = "echo";
  spec.ephemeral = !arguments.durable;
  const std::string input =
      arguments.text || arguments.file ? ReadWhole(OpenInput(arguments)) : std::string(32, 'x');
  Load load;
  load.Run(client, spec, input, arguments);
  return load.Report(arguments.json);
}

}  // namespace cleave::client
