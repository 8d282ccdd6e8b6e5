#include "server/kinds/builtin/sorting/orders.h"

#include <bit>
#include <cmath>
#include <limits>

#include <hwy/contrib/sort/vqsort.h>

#include "server/kinds/builtin/input/number.h"
#include "server/kinds/builtin/sorting/keys.h"

namespace cleave::builtin {
namespace {

// What is sorted in a record's place: 96 bits of key, then the record's index.
using Entry = hwy::uint128_t;

uint32_t IndexOf(const Entry& entry) { return static_cast<uint32_t>(entry.lo); }

Entry MakeEntry(uint64_t key, uint64_t more_key, size_t index) {
  return {.lo = more_key | index, .hi = key};
}

// Calls `visit` with each run of two or more sorted entries that have the same key.
template <typename Visit>
void ForEachTie(std::span<Entry> entries, Visit visit) {
  const auto tied = [](const Entry& a, const Entry& b) {
    return ((a.hi ^ b.hi) | (a.lo ^ b.lo) >> 32) == 0;
  };
  for (size_t start = 0, end = 0; start < entries.size(); start = end) {
    for (++end; end < entries.size() && tied(entries[start], entries[end]);) ++end;
    if (end - start > 1) visit(entries.subspan(start, end - start));
  }
}

std::vector<uint32_t> IndexesOf(std::span<const Entry> entries) {
  std::vector<uint32_t> indexes(entries.size());
  std::ranges::transform(entries, indexes.begin(), IndexOf);
  return indexes;
}

std::string_view CommonPrefix(std::string_view a, std::string_view b) {
  return b.starts_with(a) ? a : std::string_view(a.begin(), std::ranges::mismatch(a, b).in1);
}

}  // namespace

void ByteOrder::Focus(std::string_view first, std::string_view last) {
  prefix_ = CommonPrefix(first, last);
}

// Sorts by ten bytes at a time, going deeper only among records that still tie.
std::vector<uint32_t> ByteOrder::Sort(std::span<const std::string_view> records) const {
  constexpr size_t kFewRecords = 4;
  // Looking no further than this for a common prefix keeps a step's cost in line with its gain.
  constexpr size_t kLongestSkip = 256;
  struct Group {
    std::span<Entry> entries;
    size_t depth;  // Its records agree in this many bytes.
  };

  std::vector<Entry> entries(records.size());
  for (size_t i = 0; i < entries.size(); ++i) entries[i] = MakeEntry(0, 0, i);
  const hwy::Sorter sorter;
  for (std::vector<Group> groups = {{entries, 0}}; !groups.empty();) {
    Group group = groups.back();
    groups.pop_back();
    const auto rest = [&](const Entry& e) { return records[IndexOf(e)].substr(group.depth); };
    if (group.entries.size() <= kFewRecords) {
      std::ranges::sort(group.entries, {}, rest);
      continue;
    }
    std::string_view common = rest(group.entries.front()).substr(0, kLongestSkip);
    for (size_t i = 1; i < group.entries.size() && !common.empty(); ++i) {
      common = CommonPrefix(common, rest(group.entries[i]));
    }
    group.depth += common.size();

    for (Entry& entry : group.entries) {
      const std::string_view bytes = rest(entry);
      entry = MakeEntry(Head<7>(bytes, text_end_), Head<3, 7>(bytes, text_end_), IndexOf(entry));
    }
    sorter(group.entries.data(), group.entries.size(), hwy::SortAscending());
    ForEachTie(group.entries, [&](std::span<Entry> tie) {
      if (rest(tie.front()).size() > 7 + 3) groups.push_back({tie, group.depth + 7 + 3});
    });
  }
  return IndexesOf(entries);
}

uint64_t NumberOrder::Key(std::string_view record) {
  const double value = ParseNumber(record);
  return std::isnan(value) ? std::numeric_limits<uint64_t>::max()
                           : F64Keys::Encode(std::bit_cast<uint64_t>(value));
}

std::weak_ordering NumberOrder::Compare(std::string_view a, std::string_view b) {
  const std::weak_ordering spelling = a <=> b;
  if (spelling == 0 || std::isnan(ParseNumber(a))) return spelling;
  const std::weak_ordering value = CompareExactly(a, b);
  return value == 0 ? spelling : value;
}

std::vector<uint32_t> NumberOrder::Sort(std::span<const std::string_view> records) {
  std::vector<Entry> entries(records.size());
  for (size_t i = 0; i < entries.size(); ++i) entries[i] = MakeEntry(Key(records[i]), 0, i);
  hwy::Sorter()(entries.data(), entries.size(), hwy::SortAscending());
  const auto less = [records](const Entry& a, const Entry& b) {
    return Compare(records[IndexOf(a)], records[IndexOf(b)]) < 0;
  };
  ForEachTie(entries, [&](std::span<Entry> tie) {
    if (!std::ranges::is_sorted(tie, less)) std::ranges::sort(tie, less);
  });
  return IndexesOf(entries);
}

}  // namespace cleave::builtin
