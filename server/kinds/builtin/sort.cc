#include <array>

#include "server/kinds/builtin/input/arguments.h"
#include "server/kinds/builtin/input/format.h"
#include "server/kinds/builtin/input/number.h"
#include "server/kinds/builtin/kinds.h"
#include "server/kinds/builtin/output.h"
#include "server/kinds/builtin/sorting/buffer.h"
#include "server/kinds/builtin/sorting/sort_binary.h"
#include "server/kinds/builtin/sorting/sort_text.h"

namespace cleave::builtin {
namespace {

constexpr std::array kSortFormats = {Format::kLines, Format::kNumbers, Format::kF64, Format::kI64};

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
    const std::string_view input = work.input();
    Progress progress(work);
    const auto advance = [&progress](uint64_t bytes) { progress.Advance(bytes); };
    const Buffer sorted(input.size() + 1);  // The last line may need a newline.
    size_t size = 0;
    if (format == Format::kLines) {
      work.ForkJoin([&](Context& context) {
        size = SortLines(context, input, sorted.data(), threshold, advance);
      });
    } else if (format == Format::kNumbers) {
      ForkJoinOnNumbers(work, [&](Context& context, std::string_view text) {
        size = SortNumbers(context, text, sorted.data(), threshold, advance);
      });
    } else {
      size = CountValues(input) * kValueSize;
      const auto sort = format == Format::kF64 ? SortF64 : SortI64;
      work.ForkJoin([&](Context& context) {
        sort(context, input, sorted.data<uint64_t>(), threshold, advance);
      });
    }
    WriteOutput(work, {sorted.data(), size});
    progress.Finish();
  }
};

}  // namespace

std::shared_ptr<Kind> MakeSort() { return std::make_shared<Sort>(); }

}  // namespace cleave::builtin
