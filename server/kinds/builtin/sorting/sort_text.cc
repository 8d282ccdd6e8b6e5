#include "server/kinds/builtin/sorting/buffer.h"
#include "server/kinds/builtin/sorting/distribute_text.h"
#include "server/kinds/builtin/sorting/orders.h"
#include "server/kinds/builtin/sorting/sample_sort.h"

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
size_t SortText(Context& context, const Sorting& sorting) {
  const std::string_view text = sorting.input;
  char* const out = sorting.out;
  const size_t threshold = sorting.threshold;
  if (text.size() <= threshold) {
    const size_t size = SortTextLeaf<Records, Order>(text, out);
    sorting.advance(size);
    return size;
  }
  const std::vector<Bucket> buckets = DistributeText<Records, Order>(context, text, out, threshold);
  ForEachIndex(context, buckets.size(), [&](Context& c, size_t b) {
    const Bucket& bucket = buckets[b];
    if (bucket.all_equal) return sorting.advance(bucket.size);
    const Buffer copy({out + bucket.offset, bucket.size});
    SortText<Records, Order>(c, {copy.view(), out + bucket.offset, threshold, sorting.advance});
  });
  return buckets.empty() ? 0 : buckets.back().offset + buckets.back().size;
}

Sorting WithTextThreshold(const Context& context, Sorting sorting) {
  sorting.threshold =
      BucketThreshold(context, sorting.threshold, sorting.input.size(), kLargestTextBucket);
  return sorting;
}

}  // namespace

size_t SortLines(Context& context, const Sorting& sorting) {
  return SortText<Lines, ByteOrder>(context, WithTextThreshold(context, sorting));
}

size_t SortNumbers(Context& context, const Sorting& sorting) {
  return SortText<TrimmedLines, NumberOrder>(context, WithTextThreshold(context, sorting));
}

}  // namespace cleave::builtin
