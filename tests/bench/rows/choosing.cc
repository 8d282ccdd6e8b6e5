// Thread pool against fork-join, on an even and on an uneven load, at several thresholds. The
// thread pool is used as people use one: one equal piece for each thread.

#include <array>
#include <functional>

#include <fmt/core.h>

#include "cleave/algorithm/parallel_reduce.h"
#include "cleave/executor/thread_pool_executor.h"
#include "cleave/forkjoin/fork_join_pool.h"
#include "tests/bench/harness/row.h"
#include "tests/bench/loads.h"

namespace cleave::bench {
namespace {

constexpr std::array<size_t, 5> kThresholds = {1, 5, 10, 20, kAutoThreshold};

struct Sweep {
  double serial;
  double thread_pool;
  double at_10;
  double at_default;
  Result result;
};

// `piece(lo, hi)` gives a part of a sum over `size` elements.
template <typename Piece>
Sweep SweepThresholds(size_t size, const Piece& piece) {
  ThreadPoolExecutor threads({.core_threads = 2, .prestart = true});
  ForkJoinPool pool({.parallelism = 2});
  const uint64_t expected = piece(0, size);
  const auto check = [expected](uint64_t sum) { Check(sum == expected, "the sum is wrong"); };

  std::vector<std::string> names = {"serial_ms", "thread_pool_ms"};
  std::vector<std::function<void()>> works;
  works.emplace_back([&] { check(piece(0, size)); });
  works.emplace_back([&] {
    const auto first = threads.Submit([&] { return piece(0, size / 2); });
    const auto second = threads.Submit([&] { return piece(size / 2, size); });
    check(first.Get() + second.Get());
  });
  for (const size_t threshold : kThresholds) {
    names.push_back(threshold == kAutoThreshold ? "default_threshold_ms"
                                                : fmt::format("threshold_{}_ms", threshold));
    works.emplace_back([&, threshold] {
      const auto leaf = [piece](Context&, size_t lo, size_t hi) { return piece(lo, hi); };
      check(pool.Invoke(
          [&](Context& c) { return ParallelReduce(c, 0, size, leaf, std::plus(), threshold); }));
    });
  }

  const std::vector<double> seconds = MedianSecondsInTurn(21, works);
  Sweep sweep{.serial = seconds[0],
              .thread_pool = seconds[1],
              .at_10 = seconds[4],
              .at_default = seconds.back()};
  for (size_t i = 0; i < names.size(); ++i) {
    sweep.result.figures.emplace_back(names[i], seconds[i] * 1e3);
  }
  return sweep;
}

Result MeasureEven() {
  const std::vector<double> values = RandomDoubles();
  Sweep sweep = SweepThresholds(values.size(), [data = values.data()](size_t lo, size_t hi) {
    return CountBelowHalf(data + lo, hi - lo);
  });
  sweep.result.ratio = sweep.at_10 / sweep.thread_pool;
  return sweep.result;
}

// An element's cost falls in a straight line from the first to the last.
Result MeasureSkewed() {
  constexpr size_t kElements = 100'000;
  Sweep sweep = SweepThresholds(kElements, [](size_t lo, size_t hi) {
    uint64_t sum = 0;
    for (size_t i = lo; i < hi; ++i) {
      uint64_t hash = i;
      for (size_t round = 0; round < (kElements - i) / 256; ++round) hash = SplitMix(hash);
      sum += hash;
    }
    return sum;
  });
  sweep.result.ratio = sweep.at_default / (sweep.serial / 2);
  return sweep.result;
}

const Registered kEvenRow({.name = "even",
                           .ratio = "fork-join's time at threshold 10 / the thread pool's",
                           .at_most = 1.8,
                           .run = MeasureEven});
const Registered kSkewedRow({.name = "skewed",
                             .ratio = "fork-join's time / half of the serial time",
                             .at_most = 1.05,
                             .run = MeasureSkewed});

}  // namespace
}  // namespace cleave::bench
