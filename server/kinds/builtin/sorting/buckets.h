// The parts of a sample sort that do not depend on what is sorted.
//
// A sample of the input gives ascending splitters. Bucket 2i takes what lies between splitters i-1
// and i, and bucket 2i+1 what equals splitter i. The odd buckets need no sorting, so repeated
// values make less work and every step makes progress. The input is cut into pieces: in parallel,
// each piece first counts what it has for each bucket, and then copies it to a place of its own.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "cleave/base/function_ref.h"
#include "cleave/forkjoin/context.h"

namespace cleave::builtin {

using BucketId = uint8_t;

inline constexpr size_t kMostSplitters = 127;
inline constexpr size_t kMostBuckets = 2 * (kMostSplitters + 1);
inline constexpr size_t kSamplesPerSplitter = 16;
// As many searches of a SplitterTree as fit in registers.
inline constexpr size_t kKeysAtOnce = 8;

// The size, in bytes, up to which a bucket is sorted by one thread: `given` unless it is
// kAutoThreshold.
size_t BucketThreshold(const Context& context, size_t given, size_t input_size, size_t largest);

// How many splitters leave nearly every bucket of `size` under `threshold`, if one step can.
size_t SplitterCount(size_t size, size_t threshold);

// Ascending places in [0, size), one at random from each of as many equal stretches as a choice of
// `splitters` needs.
std::vector<size_t> SamplePlaces(size_t size, size_t splitters);

// Finds a key's place among the splitters' keys without a branch to mispredict.
class SplitterTree {
 public:
  // `keys` ascend, and are at most kMostSplitters.
  explicit SplitterTree(std::span<const uint64_t> keys);

  // For each key, how many splitters are less. The searches of several keys overlap in the CPU.
  template <size_t kCount>
  std::array<size_t, kCount> Ranks(const std::array<uint64_t, kCount>& keys) const {
    std::array<size_t, kCount> nodes;
    nodes.fill(1);
    for (size_t width = 1; width < leaves_; width *= 2) {
#pragma GCC unroll 8
      for (size_t i = 0; i < kCount; ++i) nodes[i] += nodes[i] + (tree_[nodes[i]] < keys[i]);
    }
    for (size_t& node : nodes) node -= leaves_;
    return nodes;
  }

  // The bucket of a key of that rank, if equal keys mean equal values.
  BucketId BucketOf(uint64_t key, size_t rank) const { return 2 * rank + (sorted_[rank] == key); }

 private:
  size_t leaves_;
  // Both are padded with the greatest key. The children of tree_[i] are at 2i and 2i+1.
  std::array<uint64_t, kMostSplitters + 1> sorted_;
  std::array<uint64_t, kMostSplitters + 1> tree_;
};

// A size or an offset for each bucket.
using PerBucket = std::array<size_t, kMostBuckets>;

struct Bucket {
  size_t offset;
  size_t size;
  bool all_equal;
};

// Given how much each piece has for each bucket, and a last row of zeros, replaces each amount with
// the offset at which it goes; it ends at the offset in the next row. Returns the buckets that are
// not empty, in order.
std::vector<Bucket> LayOutBuckets(std::span<PerBucket> pieces);

// For a place just written in a bucket. The CPU's own prefetcher cannot follow so many streams.
inline void PrefetchAfter(const void* place) {
  __builtin_prefetch(static_cast<const char*>(place) + 128, 1);
}

// Runs `task(context, i)` for each i below `count`, each as a task of its own, until cancelled.
void ForEachIndex(Context& context, size_t count, FunctionRef<void(Context&, size_t)> task);

}  // namespace cleave::builtin
