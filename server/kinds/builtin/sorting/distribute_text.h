// One step of a sample sort of text (see buckets.h). It moves the records' bytes, not references to
// them: memory stays in line with the text however short the records are, and each bucket ends up
// in one stretch that fits a cache.
#pragma once

#include <algorithm>
#include <cstring>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include "server/kinds/builtin/input/records.h"
#include "server/kinds/builtin/sorting/buckets.h"
#include "server/kinds/builtin/sorting/buffer.h"

namespace cleave::builtin {

// In bytes: what one thread sorts in a few milliseconds.
inline constexpr size_t kLargestTextBucket = size_t{768} << 10;

// Says which bucket a record of a text belongs in.
template <typename Records, typename Order>
class TextSplitters {
 public:
  TextSplitters(std::string_view text, size_t count)
      : order_(text), splitters_(Choose(text, count)), keys_(FocusedKeys()), tree_(keys_) {}

  // Stores the bucket of each record of `piece` in `ids`, and adds its size to that bucket's.
  // Returns the end of the ids.
  BucketId* Classify(std::string_view piece, BucketId* ids, PerBucket& sizes) const {
    std::array<std::string_view, kKeysAtOnce> records;
    std::array<uint64_t, kKeysAtOnce> keys{};
    size_t count = 0;
    const auto flush = [&] {
      const std::array<size_t, kKeysAtOnce> ranks = tree_.Ranks(keys);
      for (size_t i = 0; i < count; ++i) {
        BucketId bucket = tree_.BucketOf(keys[i], ranks[i]);
        // One test for both, since either alone is hard to predict.
        if (bucket & !Order::IsUnique(keys[i])) bucket = BreakTie(records[i], keys[i], ranks[i]);
        sizes[bucket] += records[i].size() + 1;
        *ids++ = bucket;
      }
      count = 0;
    };
    Records::ForEach(piece, [&](std::string_view record) {
      records[count] = record;
      keys[count] = order_.Key(record);
      if (++count == kKeysAtOnce) flush();
    });
    flush();
    return ids;
  }

 private:
  struct Sample {
    uint64_t key;
    std::string_view record;
    size_t weight;  // How many of the sampled places fell in it.
  };

  // Places are bytes, so a record that is much of the text is sure to become a splitter.
  std::vector<Sample> SortedSample(std::string_view text, size_t count) const {
    std::vector<Sample> sample;
    const std::vector<size_t> places = SamplePlaces(text.size(), count);
    for (auto place = places.begin(); place != places.end();) {
      const size_t start = Records::Before(text, *place);
      const size_t end = Records::After(text, *place);
      const auto next = std::lower_bound(place, places.end(), end);
      Records::ForEach(text.substr(start, end - start), [&](std::string_view record) {
        sample.push_back({order_.Key(record), record, static_cast<size_t>(next - place)});
      });
      place = next;
    }
    std::ranges::sort(sample, [](const Sample& a, const Sample& b) {
      return a.key != b.key ? a.key < b.key : Order::Compare(a.record, b.record) < 0;
    });
    return sample;
  }

  std::vector<std::string_view> Choose(std::string_view text, size_t count) const {
    const std::vector<Sample> sample = SortedSample(text, count);
    size_t total = 0;
    for (const Sample& each : sample) total += each.weight;
    std::vector<std::string_view> splitters;
    size_t seen = 0;
    size_t passed = 0;  // Of the `count` evenly spaced marks in the total weight.
    for (const Sample& each : sample) {
      seen += each.weight;
      const size_t before = std::exchange(passed, std::min(seen * (count + 1) / total, count));
      if (passed > before && (splitters.empty() || splitters.back() != each.record)) {
        splitters.push_back(each.record);
      }
    }
    return splitters;
  }

  std::vector<uint64_t> FocusedKeys() {
    if (!splitters_.empty()) order_.Focus(splitters_.front(), splitters_.back());
    std::vector<uint64_t> keys;
    keys.reserve(splitters_.size());
    for (const std::string_view splitter : splitters_) keys.push_back(order_.Key(splitter));
    return keys;
  }

  // Searches the splitters that have the record's key, the first of which is at `lo`.
  BucketId BreakTie(std::string_view record, uint64_t key, size_t lo) const {
    size_t hi = key == ~uint64_t{0} ? keys_.size() : tree_.Ranks<1>({key + 1})[0];
    while (lo < hi) {
      const size_t mid = (lo + hi) / 2;
      const std::weak_ordering order = Order::Compare(record, splitters_[mid]);
      if (order == 0) return 2 * mid + 1;
      lo = order < 0 ? lo : mid + 1;
      hi = order < 0 ? mid : hi;
    }
    return 2 * lo;
  }

  Order order_;
  const std::vector<std::string_view> splitters_;
  const std::vector<uint64_t> keys_;
  const SplitterTree tree_;
};

// Writes `record` and a newline at `out`, and returns the place after them. May read up to
// `read_end` and write up to `write_end`, so that most records take one copy of a fixed size.
inline char* CopyLine(std::string_view record, const char* read_end, char* out,
                      const char* write_end) {
  constexpr ptrdiff_t kShort = 32;
  if (std::ssize(record) <= kShort && read_end - record.data() >= kShort &&
      write_end - out >= kShort) {
    std::memcpy(out, record.data(), kShort);
  } else {
    std::memcpy(out, record.data(), record.size());
  }
  out[record.size()] = '\n';
  return out + record.size() + 1;
}

// Copies the records of `text` to `out` as lines, bucket by bucket. Together they take at most one
// byte more than the text.
template <typename Records, typename Order>
std::vector<Bucket> DistributeText(Context& context, std::string_view text, char* out,
                                   size_t threshold) {
  const TextSplitters<Records, Order> splitters(text, SplitterCount(text.size(), threshold));
  const std::vector<std::string_view> pieces = CutPieces<Records>(text, kTextPiece);
  std::vector<std::vector<BucketId>> ids(pieces.size());
  std::vector<PerBucket> layout(pieces.size() + 1);

  ForEachIndex(context, pieces.size(), [&](Context&, size_t piece) {
    PerBucket sizes{};
    // Every record but a piece's last ends within its first kTextPiece bytes.
    const auto found =
        std::make_unique_for_overwrite<BucketId[]>(std::min(text.size(), kTextPiece));
    ids[piece].assign(found.get(), splitters.Classify(pieces[piece], found.get(), sizes));
    layout[piece] = sizes;
    FaultIn(out + (pieces[piece].data() - text.data()), pieces[piece].size());
  });
  std::vector<Bucket> buckets = LayOutBuckets(layout);
  ForEachIndex(context, pieces.size(), [&](Context&, size_t piece) {
    std::array<char*, kMostBuckets> next;
    std::array<char*, kMostBuckets> end;
    for (size_t b = 0; b < kMostBuckets; ++b) {
      next[b] = out + layout[piece][b];
      end[b] = out + layout[piece + 1][b];
    }
    const BucketId* id = ids[piece].data();
    Records::ForEach(pieces[piece], [&, text_end = text.end()](std::string_view record) {
      const BucketId b = *id++;
      next[b] = CopyLine(record, text_end, next[b], end[b]);
      PrefetchAfter(next[b]);
    });
  });
  return buckets;
}

}  // namespace cleave::builtin
