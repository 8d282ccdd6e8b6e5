#include "cleave/forkjoin/deque.h"

#include <algorithm>

namespace cleave::internal {

void Deque::Publish() {
  const std::lock_guard lock(mutex_);
  split_.store(top_.load(std::memory_order_relaxed), std::memory_order_release);
}

bool Deque::PopPublic(int64_t index) {
  const std::lock_guard lock(mutex_);
  // An Expose that lost the race has already lowered `split`, perhaps below `index`.
  if (split_.load() > index) split_.store(index, std::memory_order_release);
  if (bottom_.load() <= index) return true;
  bottom_.store(index, std::memory_order_release);
  return false;
}

Frame* Deque::Steal(const Job* job) {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock || !HasPublic()) return nullptr;
  const int64_t bottom = bottom_.load();
  Frame* const frame = slot(bottom);
  if (job != nullptr && frame->job != job) return nullptr;
  bottom_.store(bottom + 1, std::memory_order_release);
  return frame;
}

void Deque::Expose() {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock) return;
  const int64_t split = split_.load();
  const int64_t wanted = top_.load();
  if (wanted <= split) return;
  split_.store(wanted);
  fence_.Heavy();
  split_.store(std::clamp(top_.load(), split, wanted));
}

}  // namespace cleave::internal
