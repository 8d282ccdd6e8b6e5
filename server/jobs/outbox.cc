#include "server/jobs/outbox.h"

#include <utility>

namespace cleave {
namespace {

constexpr uint64_t kRunOverhead = 2 * sizeof(ItemRun);

}  // namespace

void Outbox::Add(ItemRun run) {
  const std::lock_guard lock(mutex_);
  progress_.done += run.count;
  if (run.failed) progress_.failed_items += run.count;
  weight_.store(weight() + run.packed.size + kRunOverhead, std::memory_order_relaxed);

  const auto next = runs_.upper_bound(run.first);
  const bool joined = next != runs_.begin() && Join(std::prev(next)->second, run);
  const auto place = joined ? std::prev(next) : runs_.emplace_hint(next, run.first, std::move(run));
  if (next != runs_.end() && Join(place->second, next->second)) runs_.erase(next);
}

std::vector<ItemRun> Outbox::TakeAll(Progress& progress) {
  const std::lock_guard lock(mutex_);
  std::vector<ItemRun> runs;
  runs.reserve(runs_.size());
  while (!runs_.empty()) runs.push_back(TakeFirst());
  progress = progress_;
  return runs;
}

std::vector<ItemRun> Outbox::Take(ItemCursor& cursor, bool batch_ended, uint64_t max_bytes) {
  const std::lock_guard lock(mutex_);
  std::vector<ItemRun> runs;
  for (uint64_t bytes = 0; bytes < max_bytes && !runs_.empty();) {
    if (!cursor.MayRead(runs_.begin()->second, batch_ended)) break;
    const ItemRun& run = runs.emplace_back(TakeFirst());
    cursor.Pass(run);
    bytes += run.packed.size;
  }
  return runs;
}

Progress Outbox::progress() const {
  const std::lock_guard lock(mutex_);
  return progress_;
}

bool Outbox::Join(ItemRun& run, const ItemRun& next) {
  if (run.first + run.count != next.first || run.failed != next.failed ||
      run.packed.size + next.packed.size > kRunSize) {
    return false;
  }
  run.count += next.count;
  run.packed.size += next.packed.size;
  run.packed.data += next.packed.data;
  weight_.store(weight() - kRunOverhead, std::memory_order_relaxed);
  return true;
}

ItemRun Outbox::TakeFirst() {
  ItemRun run = std::move(runs_.extract(runs_.begin()).mapped());
  run.sequence = ++taken_;
  weight_.store(weight() - run.packed.size - kRunOverhead, std::memory_order_relaxed);
  return run;
}

}  // namespace cleave
