// Counts words by sample-sorting them. All of a word's occurrences then lie in one small bucket, so
// no table is shared or outgrows a cache, and the buckets come in the byte order that ties need.
#include <functional>
#include <limits>

#include <absl/container/btree_map.h>
#include <fmt/format.h>

#include "server/kinds/builtin/input/arguments.h"
#include "server/kinds/builtin/kinds.h"
#include "server/kinds/builtin/output.h"
#include "server/kinds/builtin/sorting/buffer.h"
#include "server/kinds/builtin/sorting/distribute_text.h"
#include "server/kinds/builtin/sorting/orders.h"
#include "server/kinds/builtin/word_table.h"
#include "util/units.h"

namespace cleave::builtin {
namespace {

constexpr uint64_t kAllWords = std::numeric_limits<uint64_t>::max();

// One bucket's lines of output for each count, in byte order.
using Tally = absl::btree_map<uint64_t, std::string>;

void AddWord(Tally& tally, std::string_view word, uint64_t count) {
  const fmt::format_int digits(count);
  std::string& lines = tally[count];
  lines.reserve(lines.size() + word.size() + digits.size() + 2);  // Or a huge word is copied twice.
  lines += word;
  lines += '\t';
  lines.append(digits.data(), digits.size());
  lines += '\n';
}

Tally TallyLeaf(std::string_view text) {
  const auto [words, counts] = CountWords(text);
  Tally tally;
  for (const uint32_t i : ByteOrder(text).Sort(words)) AddWord(tally, words[i], counts[i]);
  return tally;
}

Tally TallyOneWord(std::string_view lines) {
  const std::string_view word = lines.substr(0, lines.find('\n'));
  Tally tally;
  AddWord(tally, word, lines.size() / (word.size() + 1));
  return tally;
}

// The buckets' tallies, in byte order.
std::vector<Tally> TallyWords(Context& context, std::string_view text, size_t threshold,
                              Progress& progress) {
  std::vector<Tally> tallies;
  if (text.size() <= threshold) {
    tallies.push_back(TallyLeaf(text));
    progress.Advance(text.size());
    return tallies;
  }
  const Buffer words(text.size() + 1);
  const std::vector<Bucket> buckets =
      DistributeText<Words, ByteOrder>(context, text, words.data(), threshold);
  std::vector<std::vector<Tally>> parts(buckets.size());
  ForEachIndex(context, buckets.size(), [&](Context& c, size_t b) {
    const std::string_view lines = words.view().substr(buckets[b].offset, buckets[b].size);
    if (buckets[b].all_equal) {
      parts[b].push_back(TallyOneWord(lines));
      progress.Advance(lines.size());
    } else {
      parts[b] = TallyWords(c, lines, threshold, progress);
    }
  });
  for (std::vector<Tally>& part : parts) std::ranges::move(part, std::back_inserter(tallies));
  return tallies;
}

// The first of `lines`, as many as `top` allows, which is lowered by that many.
std::string_view TakeLines(std::string_view lines, uint64_t& top) {
  if (top == kAllWords) return lines;
  size_t end = 0;
  for (; top > 0 && end < lines.size(); --top) end = Lines::After(lines, end);
  return lines.substr(0, end);
}

void WriteMostFrequent(Work& work, const std::vector<Tally>& tallies, uint64_t top) {
  const std::stop_token stop = work.stop_token();
  absl::btree_map<uint64_t, std::vector<std::string_view>, std::greater<>> by_count;
  for (const Tally& tally : tallies) {
    if (stop.stop_requested()) throw Cancelled();
    for (const auto& [count, lines] : tally) by_count[count].push_back(lines);
  }
  for (const auto& [count, parts] : by_count) {
    for (const std::string_view lines : parts) {
      if (stop.stop_requested()) throw Cancelled();
      WriteOutput(work, TakeLines(lines, top));
    }
  }
}

uint64_t ReadTop(const Params& params) {
  return ReadParam(params, "top", kAllWords, [](std::string_view text) {
    return text == "all" ? kAllWords : ParseCount(text);
  });
}

class Wordcount final : public Kind {
 public:
  KindInfo Describe() const override {
    return {.description = "Counts each word of a text, most frequent first",
            .params = {{"top", "how many words to list", "all"}, ThresholdInfo("in bytes")},
            .fork_join = true,
            .pure = true};
  }

  void Check(const Params& params) const override {
    ReadTop(params);
    ReadThreshold(params);
  }

  void Run(Work& work) override {
    const std::string_view text = Utf8Text(work.input());
    Progress progress(work);
    std::vector<Tally> tallies;
    work.ForkJoin([&](Context& context) {
      const size_t threshold =
          BucketThreshold(context, ReadThreshold(work.params()), text.size(), kLargestTextBucket);
      tallies = TallyWords(context, text, threshold, progress);
    });
    WriteMostFrequent(work, tallies, ReadTop(work.params()));
    progress.Finish();
  }
};

}  // namespace

std::shared_ptr<Kind> MakeWordcount() { return std::make_shared<Wordcount>(); }

}  // namespace cleave::builtin
