#include "server/kinds/builtin/sorting/buckets.h"

#include <algorithm>
#include <bit>
#include <chrono>
#include <limits>
#include <utility>

#include "cleave/algorithm/parallel_for.h"
#include "server/kinds/builtin/mix.h"

namespace cleave::builtin {

size_t BucketThreshold(const Context& context, size_t given, size_t input_size, size_t largest) {
  // Within one bucket, records are numbered in 32 bits.
  if (given != kAutoThreshold) return std::min<size_t>(given, std::numeric_limits<uint32_t>::max());
  constexpr size_t kSmallest = size_t{64} << 10;
  return std::clamp(input_size / (8 * context.parallelism()), kSmallest, largest);
}

size_t SplitterCount(size_t size, size_t threshold) {
  return std::min(std::bit_ceil(3 * size / threshold) - 1, kMostSplitters);
}

std::vector<size_t> SamplePlaces(size_t size, size_t splitters) {
  // Seeded anew each time, so that no input is slow every time.
  const uint64_t seed = std::chrono::steady_clock::now().time_since_epoch().count();
  std::vector<size_t> places(std::min(size, (splitters + 1) * kSamplesPerSplitter));
  for (size_t i = 0; i < places.size(); ++i) {
    places[i] = (i * size + Mix(seed + i) % size) / places.size();
  }
  return places;
}

SplitterTree::SplitterTree(std::span<const uint64_t> keys)
    : leaves_(std::bit_ceil(keys.size() + 1)), tree_() {
  sorted_.fill(std::numeric_limits<uint64_t>::max());
  std::ranges::copy(keys, sorted_.begin());
  for (size_t width = 1; width < leaves_; width *= 2) {
    const size_t stride = leaves_ / width;
    for (size_t i = 0; i < width; ++i) tree_[width + i] = sorted_[i * stride + stride / 2 - 1];
  }
}

std::vector<Bucket> LayOutBuckets(std::span<PerBucket> pieces) {
  PerBucket sizes{};
  for (PerBucket& piece : pieces) {
    for (size_t b = 0; b < kMostBuckets; ++b) sizes[b] += std::exchange(piece[b], sizes[b]);
  }
  std::vector<Bucket> buckets;
  PerBucket offsets;
  for (size_t b = 0, offset = 0; b < kMostBuckets; offset += sizes[b++]) {
    offsets[b] = offset;
    if (sizes[b] > 0) buckets.push_back({offset, sizes[b], b % 2 == 1});
  }
  for (PerBucket& piece : pieces) {
    for (size_t b = 0; b < kMostBuckets; ++b) piece[b] += offsets[b];
  }
  return buckets;
}

void ForEachIndex(Context& context, size_t count, FunctionRef<void(Context&, size_t)> task) {
  const auto body = [task](Context& c, size_t i, size_t) {
    c.ThrowIfCancelled();
    task(c, i);
  };
  ParallelFor(context, 0, count, body, 1);
}

}  // namespace cleave::builtin
