// The side of BatchRun that lends items to other nodes.

#include <algorithm>

#include "server/jobs/batch_run.h"

namespace cleave {
namespace {

// A part is about this much work for one thread: enough to be worth its commits, and little enough
// for the nodes to finish together.
constexpr Duration kPartTime = std::chrono::milliseconds(100);
constexpr uint64_t kMaxPartBytes = uint64_t{1} << 20;
// Items that are quicker than this are done here sooner than they pass through the store.
constexpr Duration kQuickestLentItem = std::chrono::microseconds(10);

}  // namespace

std::vector<Item> BatchRun::Lend(size_t threads) {
  const Lock lock(mutex_);
  if (ended_ || !returned_.empty() || !MayTakeFresh()) return {};
  const Duration item_time = ItemTime();
  if (item_time < kQuickestLentItem * static_cast<int64_t>(pool_.width())) return {};
  // Until some have ended, nothing is known but that they are not quick.
  const uint64_t count =
      ran_ == 0 ? 1 : std::min<uint64_t>(kPartTime / item_time, fresh_.remaining() / (4 * threads));
  std::vector<Item> items;
  uint64_t bytes = 0;
  do {
    bytes += items.emplace_back(fresh_.Next()).input.size();
  } while (items.size() < count && bytes < kMaxPartBytes && !fresh_.Skips(items.back().index + 1));
  lent_ += items.size();
  return items;
}

// An unclaimed part holds up the results that come after it.
Duration BatchRun::Patience() {
  const Lock lock(mutex_);
  return std::max<Duration>(std::chrono::seconds(1), 4 * ItemTime());
}

void BatchRun::Return(size_t lent, std::vector<Item> unfinished) {
  Lock lock(mutex_);
  lent_ -= lent;
  returned_.insert(returned_.end(), unfinished.begin(), unfinished.end());
  Review(lock);
}

Duration BatchRun::ItemTime() const {
  return (Clock::now() - start_) * static_cast<int64_t>(pool_.width()) /
         static_cast<int64_t>(std::max<uint64_t>(ran_, 1));
}

}  // namespace cleave
