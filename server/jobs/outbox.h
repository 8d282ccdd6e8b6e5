// The results of a batch's items on their way out: to the store or, for an ephemeral batch, to its
// client. Neighbouring results join into runs. For any thread.
#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <mutex>
#include <vector>

#include "server/jobs/items.h"
#include "server/jobs/record.h"

namespace cleave {

class Outbox {
 public:
  // Runs stop joining at this size.
  static constexpr uint64_t kRunSize = 256 << 10;

  // `progress` counts the results that the store has already.
  explicit Outbox(const Progress& progress) : progress_(progress) {}

  void Add(ItemRun run);

  // Everything, with the progress that it brings the batch to.
  std::vector<ItemRun> TakeAll(Progress& progress);
  // The runs that `cursor` may read next, until they pass `max_bytes`, moving it past them.
  std::vector<ItemRun> Take(ItemCursor& cursor, bool batch_ended, uint64_t max_bytes);

  Progress progress() const;
  // The memory and scratch space that the results take.
  uint64_t weight() const { return weight_.load(std::memory_order_relaxed); }

 private:
  using Runs = std::map<uint64_t, ItemRun>;

  bool Join(ItemRun& run, const ItemRun& next);
  ItemRun TakeFirst();

  mutable std::mutex mutex_;
  Runs runs_;
  Progress progress_;
  uint64_t taken_ = 0;
  std::atomic<uint64_t> weight_ = 0;
};

}  // namespace cleave
