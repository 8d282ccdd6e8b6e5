// The uneven test load: equal halves of the range are far from equal halves of the work.
#include <functional>

#include <fmt/format.h>

#include "cleave/algorithm/parallel_reduce.h"
#include "server/kinds/builtin/input/arguments.h"
#include "server/kinds/builtin/kinds.h"
#include "server/kinds/builtin/mix.h"
#include "util/units.h"

namespace cleave::builtin {
namespace {

constexpr uint64_t kMostElements = 10'000'000'000;
constexpr uint64_t kMostRounds = 64;

uint64_t SkewedSum(Context& context, uint64_t n, uint64_t lo, uint64_t hi) {
  uint64_t sum = 0;
  for (uint64_t i = lo; i < hi; ++i) {
    context.ThrowIfCancelled();
    uint64_t value = i;
    for (uint64_t rounds = kMostRounds - kMostRounds * i / n; rounds > 0; --rounds) {
      value = Mix(value);
    }
    sum += value;
  }
  return sum;
}

class Skew final : public Kind {
 public:
  KindInfo Describe() const override {
    return {.description = "A checksum over n elements whose cost falls from first to last",
            .params = {ThresholdInfo("in elements")},
            .fork_join = true,
            .pure = true};
  }

  void Check(const Params& params) const override { ReadThreshold(params); }

  void Run(Work& work) override {
    const uint64_t n =
        ReadValue(work, [](auto text) { return ParseCount(text, 0, kMostElements); });
    const auto leaf = [n](Context& c, size_t lo, size_t hi) { return SkewedSum(c, n, lo, hi); };
    uint64_t sum = 0;
    work.ForkJoin([&](Context& context) {
      sum = ParallelReduce(context, 0, n, leaf, std::plus(), ReadThreshold(work.params()));
    });
    work.Write(fmt::format("{}\n", sum));
  }
};

}  // namespace

std::shared_ptr<Kind> MakeSkew() { return std::make_shared<Skew>(); }

}  // namespace cleave::builtin
