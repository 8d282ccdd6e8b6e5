#include "server/jobs/item_feed.h"

#include <utility>

#include "server/jobs/items.h"

namespace cleave {

ItemFeed::ItemFeed(Bytes input, uint64_t count)
    : input_(std::move(input)), rest_(input_.view()), resident_(rest_.data()), remaining_(count) {}

void ItemFeed::Skip(uint64_t first, uint64_t count) {
  remaining_ -= count;
  const auto next = skipped_.upper_bound(first);
  if (next != skipped_.begin() && std::prev(next)->second == first) {
    std::prev(next)->second += count;
  } else {
    skipped_.emplace_hint(next, first, first + count);
  }
}

bool ItemFeed::Skips(uint64_t index) const {
  const auto next = skipped_.upper_bound(index);
  return next != skipped_.begin() && index < std::prev(next)->second;
}

Item ItemFeed::Next() {
  constexpr ptrdiff_t kReleaseEvery = 16 << 20;
  for (;;) {
    const ptrdiff_t passed = rest_.data() - resident_;
    if (input_.file && passed >= kReleaseEvery) {
      DataFile::Release(std::string_view(resident_, passed));
      resident_ = rest_.data();
    }
    const Item item{next_++, TakeItem(rest_)};
    if (Skips(item.index)) continue;
    --remaining_;
    return item;
  }
}

}  // namespace cleave
