#include <array>

#include "server/kinds/builtin/input/arguments.h"
#include "server/kinds/builtin/input/format.h"
#include "server/kinds/builtin/input/number.h"
#include "server/kinds/builtin/kinds.h"
#include "server/kinds/builtin/output.h"
#include "server/kinds/builtin/sorting/buffer.h"
#include "server/kinds/builtin/sorting/sample_sort.h"

namespace cleave::builtin {
namespace {

constexpr std::array kSortFormats = {Format::kLines, Format::kNumbers, Format::kF64, Format::kI64};
// In the order of Format.
constexpr std::array kSorts = {SortLines, SortNumbers, SortF64, SortI64};

class Sort final : public Kind {
 public:
  KindInfo Describe() const override {
    return {.description = "Sorts lines by their bytes, or numbers by their value",
            .params = {FormatInfo(kSortFormats), ThresholdInfo("in bytes")},
            .fork_join = true,
            .pure = true};
  }

  void Check(const Params& params) const override {
    ReadFormat(params, kSortFormats);
    ReadThreshold(params);
  }

  void Run(Work& work) override {
    const Format format = ReadFormat(work.params(), kSortFormats);
    const size_t threshold = ReadThreshold(work.params());
    Progress progress(work);
    const auto advance = [&progress](uint64_t bytes) { progress.Advance(bytes); };
    const Buffer sorted(work.input().size() + 1);
    size_t size = 0;
    const auto sort = [&](Context& context, std::string_view input) {
      size =
          kSorts[static_cast<size_t>(format)](context, {input, sorted.data(), threshold, advance});
    };
    if (format == Format::kNumbers) {
      ForkJoinOnNumbers(work, sort);
    } else {
      work.ForkJoin([&](Context& context) { sort(context, work.input()); });
    }
    WriteOutput(work, {sorted.data(), size});
    progress.Finish();
  }
};

}  // namespace

std::shared_ptr<Kind> MakeSort() { return std::make_shared<Sort>(); }

}  // namespace cleave::builtin
