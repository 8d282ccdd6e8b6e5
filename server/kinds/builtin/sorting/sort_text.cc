#include "server/kinds/builtin/sorting/sort_text.h"

#include "server/kinds/builtin/sorting/buffer.h"
#include "server/kinds/builtin/sorting/distribute_text.h"
#include "server/kinds/builtin/sorting/orders.h"

namespace cleave::builtin {
namespace {

template <typename Records, typename Order>
size_t SortTextLeaf(std::string_view text, char* out) {
  const std::vector<std::string_view> records = AllRecords<Records>(text);
  char* next = out;
  for (const uint32_t i : Order(text).Sort(records)) {
    next = CopyLine(records[i], text.end(), next, out + text.size());
  }
  return next - out;
}

template <typename Records, typename Order>
size_t SortText(Context& context, std::string_view text, char* out, size_t threshold,
                FunctionRef<void(uint64_t)> advance) {
  if (text.size() <= threshold) {
    const size_t size = SortTextLeaf<Records, Order>(text, out);
    advance(size);
    return size;
  }
  const std::vector<Bucket> buckets = DistributeText<Records, Order>(context, text, out, threshold);
  ForEachIndex(context, buckets.size(), [&](Context& c, size_t b) {
    const Bucket& bucket = buckets[b];
    if (bucket.all_equal) return advance(bucket.size);
    const Buffer copy({out + bucket.offset, bucket.size});
    SortText<Records, Order>(c, copy.view(), out + bucket.offset, threshold, advance);
  });
  return buckets.empty() ? 0 : buckets.back().offset + buckets.back().size;
}

}  // namespace

size_t SortLines(Context& context, std::string_view text, char* out, size_t threshold,
                 FunctionRef<void(uint64_t)> advance) {
  threshold = BucketThreshold(context, threshold, text.size(), kLargestTextBucket);
  return SortText<Lines, ByteOrder>(context, text, out, threshold, advance);
}

size_t SortNumbers(Context& context, std::string_view text, char* out, size_t threshold,
                   FunctionRef<void(uint64_t)> advance) {
  threshold = BucketThreshold(context, threshold, text.size(), kLargestTextBucket);
  return SortText<TrimmedLines, NumberOrder>(context, text, out, threshold, advance);
}

}  // namespace cleave::builtin
