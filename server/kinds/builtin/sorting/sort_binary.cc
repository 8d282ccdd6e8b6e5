#include <algorithm>
#include <cstring>

#include <hwy/contrib/sort/vqsort.h>

#include "server/kinds/builtin/input/format.h"
#include "server/kinds/builtin/sorting/buckets.h"
#include "server/kinds/builtin/sorting/buffer.h"
#include "server/kinds/builtin/sorting/keys.h"
#include "server/kinds/builtin/sorting/sample_sort.h"

namespace cleave::builtin {
namespace {

// In bytes: what one thread sorts in a few milliseconds.
constexpr size_t kLargestBinaryBucket = size_t{4} << 20;
constexpr size_t kValuesPerPiece = size_t{64} << 10;

template <typename Keys>
class BinarySorter {
 public:
  BinarySorter(std::string_view input, size_t threshold, FunctionRef<void(uint64_t)> advance)
      : input_(input), count_(CountValues(input)), threshold_(threshold), advance_(advance) {}

  void SortInto(Context& context, uint64_t* out) const {
    if (input_.size() <= threshold_) {
      std::ranges::copy(input_, reinterpret_cast<char*>(out));
      return SortLeaf({out, count_});
    }
    const std::vector<Bucket> buckets = Distribute(context, out);
    ForEachIndex(context, buckets.size(), [&](Context& c, size_t b) {
      const std::span<uint64_t> values(out + buckets[b].offset, buckets[b].size);
      if (buckets[b].all_equal) return advance_(values.size_bytes());
      if (values.size_bytes() <= threshold_) return SortLeaf(values);
      const Buffer copy({reinterpret_cast<const char*>(values.data()), values.size_bytes()});
      BinarySorter(copy.view(), threshold_, advance_).SortInto(c, values.data());
    });
  }

 private:
  uint64_t ValueAt(size_t i) const {
    uint64_t bits = 0;
    std::memcpy(&bits, input_.data() + i * kValueSize, kValueSize);
    return bits;
  }

  void SortLeaf(std::span<uint64_t> values) const {
    for (uint64_t& value : values) value = Keys::Encode(value);
    // Distributing keeps the order within a bucket, so a sorted input gives sorted leaves.
    if (!std::ranges::is_sorted(values)) {
      hwy::Sorter()(values.data(), values.size(), hwy::SortAscending());
    }
    for (uint64_t& key : values) key = Keys::Decode(key);
    advance_(values.size_bytes());
  }

  SplitterTree ChooseSplitters() const {
    const size_t wanted = SplitterCount(input_.size(), threshold_);
    std::vector<uint64_t> sample;
    for (const size_t place : SamplePlaces(count_, wanted)) {
      sample.push_back(Keys::Encode(ValueAt(place)));
    }
    hwy::Sorter()(sample.data(), sample.size(), hwy::SortAscending());
    std::vector<uint64_t> splitters(wanted);
    for (size_t i = 0; i < wanted; ++i)
      splitters[i] = sample[(i + 1) * sample.size() / (wanted + 1)];
    splitters.erase(std::unique(splitters.begin(), splitters.end()), splitters.end());
    return SplitterTree(splitters);
  }

  template <size_t kCount>
  void Classify(const SplitterTree& tree, size_t first, BucketId* ids, PerBucket& counts) const {
    std::array<uint64_t, kCount> keys;
    for (size_t i = 0; i < kCount; ++i) keys[i] = Keys::Encode(ValueAt(first + i));
    const std::array<size_t, kCount> ranks = tree.Ranks(keys);
    for (size_t i = 0; i < kCount; ++i) ++counts[ids[first + i] = tree.BucketOf(keys[i], ranks[i])];
  }

  std::vector<Bucket> Distribute(Context& context, uint64_t* out) const {
    const SplitterTree tree = ChooseSplitters();
    const size_t pieces = (count_ + kValuesPerPiece - 1) / kValuesPerPiece;
    const auto start_of = [this](size_t piece) {
      return std::min(piece * kValuesPerPiece, count_);
    };
    const Buffer id_buffer(count_ * sizeof(BucketId));
    auto* const ids = id_buffer.data<BucketId>();
    std::vector<PerBucket> layout(pieces + 1);

    ForEachIndex(context, pieces, [&, ids](Context&, size_t piece) {
      PerBucket counts{};
      const size_t end = start_of(piece + 1);
      size_t i = start_of(piece);
      for (; i + kKeysAtOnce <= end; i += kKeysAtOnce) Classify<kKeysAtOnce>(tree, i, ids, counts);
      for (; i < end; ++i) Classify<1>(tree, i, ids, counts);
      layout[piece] = counts;
      FaultIn(out + start_of(piece), (end - start_of(piece)) * kValueSize);
    });
    std::vector<Bucket> buckets = LayOutBuckets(layout);
    ForEachIndex(context, pieces, [&, ids, out](Context&, size_t piece) {
      PerBucket next = layout[piece];
      for (size_t i = start_of(piece), end = start_of(piece + 1); i < end; ++i) {
        uint64_t* const place = out + next[ids[i]]++;
        *place = ValueAt(i);
        PrefetchAfter(place);
      }
    });
    return buckets;
  }

  std::string_view input_;
  size_t count_;
  size_t threshold_;
  FunctionRef<void(uint64_t)> advance_;
};

template <typename Keys>
size_t SortBinary(Context& context, const Sorting& sorting) {
  const size_t threshold =
      BucketThreshold(context, sorting.threshold, sorting.input.size(), kLargestBinaryBucket);
  BinarySorter<Keys>(sorting.input, std::max(threshold, kValueSize), sorting.advance)
      .SortInto(context, reinterpret_cast<uint64_t*>(sorting.out));
  return sorting.input.size();
}

}  // namespace

size_t SortF64(Context& context, const Sorting& sorting) {
  return SortBinary<F64Keys>(context, sorting);
}
size_t SortI64(Context& context, const Sorting& sorting) {
  return SortBinary<I64Keys>(context, sorting);
}

}  // namespace cleave::builtin
