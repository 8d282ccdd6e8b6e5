// The scheduler's test load: nothing but forks.
#include <algorithm>

#include <fmt/format.h>

#include "cleave/algorithm/threshold.h"
#include "cleave/forkjoin/join.h"
#include "server/kinds/builtin/input/arguments.h"
#include "server/kinds/builtin/kinds.h"
#include "util/units.h"

namespace cleave::builtin {
namespace {

// The last Fibonacci number that fits in 64 bits.
constexpr uint64_t kLargestFib = 93;
// A call for this n takes some microseconds.
constexpr uint64_t kSmallFib = 18;

uint64_t SmallFib(uint64_t n) { return n < 2 ? n : SmallFib(n - 1) + SmallFib(n - 2); }

uint64_t SerialFib(Context& context, uint64_t n) {
  if (n <= kSmallFib) return SmallFib(n);
  context.ThrowIfCancelled();
  return SerialFib(context, n - 1) + SerialFib(context, n - 2);
}

uint64_t ParallelFib(Context& context, uint64_t n, uint64_t threshold) {
  if (n <= threshold) return SerialFib(context, n);
  const auto [a, b] = Join(
      context, [=](Context& c) { return ParallelFib(c, n - 1, threshold); },
      [=](Context& c) { return ParallelFib(c, n - 2, threshold); });
  return a + b;
}

class Fib final : public Kind {
 public:
  KindInfo Describe() const override {
    return {.description = "The nth Fibonacci number, by naive recursion",
            .params = {ThresholdInfo("as a value of n")},
            .fork_join = true,
            .pure = true};
  }

  void Check(const Params& params) const override { ReadThreshold(params); }

  void Run(Work& work) override {
    const uint64_t n = ReadValue(work, [](auto text) { return ParseCount(text, 0, kLargestFib); });
    const size_t given = ReadThreshold(work.params());
    const uint64_t threshold = given == kAutoThreshold ? kSmallFib : given;
    uint64_t result = 0;
    work.ForkJoin([&](Context& context) { result = ParallelFib(context, n, threshold); });
    work.Write(fmt::format("{}\n", result));
  }
};

}  // namespace

std::shared_ptr<Kind> MakeFib() { return std::make_shared<Fib>(); }

}  // namespace cleave::builtin
