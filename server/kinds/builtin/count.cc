#include <array>
#include <cmath>
#include <functional>
#include <limits>
#include <numeric>

#include <fmt/format.h>

#include "cleave/algorithm/parallel_reduce.h"
#include "server/kinds/builtin/input/arguments.h"
#include "server/kinds/builtin/input/format.h"
#include "server/kinds/builtin/input/number.h"
#include "server/kinds/builtin/input/reduce_lines.h"
#include "server/kinds/builtin/input/simd.h"
#include "server/kinds/builtin/kinds.h"
#include "server/kinds/builtin/output.h"

namespace cleave::builtin {
namespace {

constexpr std::array kCountFormats = {Format::kNumbers, Format::kF64, Format::kI64};
constexpr std::string_view kDefaultBelow = "0.5";

// The `below` parameter.
class Limit {
 public:
  explicit Limit(std::string_view text) : text_(text), value_(ParseNumber(text)) {
    if (std::isnan(value_)) throw std::invalid_argument("no number is less than nan");
  }

  double value() const { return value_; }

  bool IsAbove(std::string_view number) const {
    const double value = ParseNumber(number);
    return value == value_ ? CompareExactly(number, text_) < 0 : value < value_;
  }

  // The least i64 that is not below the limit, if there is one. Rounding a double up would miss it
  // beyond 2^53.
  std::optional<int64_t> Ceiling() const {
    const auto is_below = [this](int64_t n) { return IsAbove(fmt::format_int(n).c_str()); };
    int64_t lo = std::numeric_limits<int64_t>::min();
    int64_t hi = std::numeric_limits<int64_t>::max();
    if (is_below(hi)) return std::nullopt;
    while (lo < hi) {
      const int64_t mid = std::midpoint(lo, hi);
      if (is_below(mid)) {
        lo = mid + 1;
      } else {
        hi = mid;
      }
    }
    return lo;
  }

 private:
  std::string_view text_;
  double value_;
};

struct CountOptions {
  explicit CountOptions(const Params& params)
      : format(ReadFormat(params, kCountFormats)),
        below(ReadParam(params, "below", Limit(kDefaultBelow),
                        [](std::string_view text) { return Limit(text); })),
        threshold(ReadThreshold(params)) {
    if (threshold == kAutoThreshold) threshold = kTextPiece;
  }

  Format format;
  Limit below;
  size_t threshold;
};

uint64_t CountInText(Work& work, const CountOptions& options, Progress& progress) {
  const auto leaf = [&](std::string_view piece) {
    uint64_t found = 0;
    TrimmedLines::ForEach(piece,
                          [&](std::string_view line) { found += options.below.IsAbove(line); });
    progress.Advance(piece.size());
    return found;
  };
  uint64_t total = 0;
  ForkJoinOnNumbers(work, [&](Context& context, std::string_view text) {
    total = ReduceLines(context, text, options.threshold, leaf, std::plus());
  });
  return total;
}

template <typename T>
uint64_t CountInBinary(Work& work, T limit, size_t threshold, Progress& progress) {
  const std::string_view input = work.input();
  const auto leaf = [&](Context& context, size_t lo, size_t hi) -> uint64_t {
    context.ThrowIfCancelled();
    const std::string_view values = input.substr(lo * kValueSize, (hi - lo) * kValueSize);
    const size_t found = CountLess(values, limit);
    progress.Advance(values.size());
    return found;
  };
  uint64_t total = 0;
  work.ForkJoin([&](Context& context) {
    total = ParallelReduce(context, 0, CountValues(input), leaf, std::plus(),
                           std::max<size_t>(threshold / kValueSize, 1));
  });
  return total;
}

uint64_t CountBelow(Work& work, const CountOptions& options, Progress& progress) {
  if (options.format == Format::kNumbers) return CountInText(work, options, progress);
  if (options.format == Format::kF64) {
    return CountInBinary(work, options.below.value(), options.threshold, progress);
  }
  const std::optional<int64_t> ceiling = options.below.Ceiling();
  return ceiling ? CountInBinary(work, *ceiling, options.threshold, progress)
                 : CountValues(work.input());
}

class Count final : public Kind {
 public:
  KindInfo Describe() const override {
    return {.description = "Counts the numbers that are less than a limit",
            .params = {FormatInfo(kCountFormats),
                       {"below", "the limit", std::string(kDefaultBelow)},
                       ThresholdInfo("in bytes")},
            .fork_join = true,
            .pure = true};
  }

  void Check(const Params& params) const override { CountOptions{params}; }

  void Run(Work& work) override {
    Progress progress(work);
    work.Write(fmt::format("{}\n", CountBelow(work, CountOptions(work.params()), progress)));
    progress.Finish();
  }
};

}  // namespace

std::shared_ptr<Kind> MakeCount() { return std::make_shared<Count>(); }

}  // namespace cleave::builtin
