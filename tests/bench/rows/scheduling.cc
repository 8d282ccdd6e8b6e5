// Whether work reaches idle threads: long leaves, more workers than CPUs, and the thread pool.

#include <algorithm>
#include <chrono>
#include <thread>

#include <fmt/core.h>

#include "cleave/executor/thread_pool_executor.h"
#include "cleave/forkjoin/fork_join_pool.h"
#include "tests/bench/harness/peer.h"
#include "tests/bench/harness/row.h"
#include "tests/bench/loads.h"

namespace cleave::bench {
namespace {

void SleepingLeaves(Context& context, int leaves, Duration leaf_time) {
  if (leaves == 1) {
    if (leaf_time > Duration::zero()) std::this_thread::sleep_for(leaf_time);
    return;
  }
  const auto half = [=](Context& c) { SleepingLeaves(c, leaves / 2, leaf_time); };
  Join(context, half, half);
}

// The burst comes from the same call site and the same job as the long leaves, which is the case
// most likely to mislead a scheduler that adapts.
Result MeasureLeaves() {
  constexpr int kWorkers = 8;
  constexpr std::chrono::duration<double> kLeaf = std::chrono::milliseconds(50);
  ForkJoinPool pool({.parallelism = kWorkers});
  Result result;
  for (const bool burst : {false, true}) {
    for (const int leaves : {8, 16, 64}) {
      double worst = 0;
      for (int run = 0; run < 5; ++run) {
        pool.Invoke([&](Context& c) {
          if (burst) SleepingLeaves(c, 1 << 20, Duration::zero());
          const auto tree = [&] { SleepingLeaves(c, leaves, duration_cast<Duration>(kLeaf)); };
          worst = std::max(worst, Seconds(tree));
        });
      }
      result.figures.emplace_back(
          fmt::format("{}_leaves{}_ms", leaves, burst ? "_after_burst" : ""), worst * 1e3);
      result.ratio = std::max(result.ratio, worst / (kLeaf.count() * leaves / kWorkers));
    }
  }
  return result;
}

Result MeasureCrowded() {
  Result result;
  double two_workers = 0;
  for (const size_t workers : {2, 16, 64}) {
    ForkJoinPool pool({.parallelism = workers});
    const double seconds = MedianSeconds(21, [&] {
      const uint64_t answer = pool.Invoke([](Context& c) { return Fib(c, kFibArgument); });
      Check(answer == 9'227'465, "the answer is wrong");
    });
    if (workers == 2) two_workers = seconds;
    result.figures.emplace_back(fmt::format("{}_workers_ms", workers), seconds * 1e3);
    result.ratio = std::max(result.ratio, seconds / two_workers);
  }
  return result;
}

constexpr size_t kEmptyTasks = 2'000'000;

// As in Peer.java: a new pool, a queue with room for every task, and a wait for the last.
double TimeEmptyTasks(size_t threads) {
  return MedianSeconds(11, [threads] {
    ThreadPoolExecutor pool(
        {.core_threads = threads, .prestart = true, .queue = {.capacity = kEmptyTasks}});
    for (size_t i = 0; i < kEmptyTasks; ++i) pool.Execute([] {});
    pool.Shutdown();
    pool.AwaitTermination();
    Check(pool.Stats().completed == kEmptyTasks, "tasks were lost");
  });
}

Result MeasureExecutor() {
  const double ours = TimeEmptyTasks(2);
  Result result{.figures = {{"ours_per_s", kEmptyTasks / ours},
                            {"ours_64_threads_per_s", kEmptyTasks / TimeEmptyTasks(64)}}};
  ThreadPoolExecutor pool({.core_threads = 64, .prestart = true});
  const double round_trip = MedianSeconds(10'000, [&] { pool.Submit([] {}).Get(); });
  result.figures.emplace_back("round_trip_us", round_trip * 1e6);
  result.figures.emplace_back("ours_ms", ours * 1e3);
  const std::optional<double> java = TimePeer(Peer::kJava, "executor", kEmptyTasks, result);
  if (!java) throw MissingPeer(result.notes.front());
  result.ratio = *java / ours;
  return result;
}

const Registered kLeavesRow({.name = "leaves",
                             .ratio = "worst time on 8 workers / the ideal schedule",
                             .at_most = 1.15,
                             .run = MeasureLeaves});
const Registered kCrowdedRow({.name = "crowded",
                              .ratio = "worst time for fib on 16 or 64 workers / time on 2",
                              .run = MeasureCrowded});
const Registered kExecutorRow({.name = "executor",
                               .ratio = "our rate / that of Java's ThreadPoolExecutor",
                               .at_least = 3,
                               .run = MeasureExecutor});

}  // namespace
}  // namespace cleave::bench
