#include "cleave/base/futex.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <ctime>

namespace cleave {

bool FutexWait(const std::atomic<uint32_t>& word, uint32_t expected, Deadline deadline) {
  const Duration since_boot = deadline.time_since_epoch();
  if (since_boot < Duration::zero()) return false;
  const auto seconds = std::chrono::floor<std::chrono::seconds>(since_boot);
  const timespec until{.tv_sec = seconds.count(), .tv_nsec = (since_boot - seconds).count()};
  return syscall(SYS_futex, &word, FUTEX_WAIT_BITSET_PRIVATE, expected,
                 deadline == kNever ? nullptr : &until, nullptr, FUTEX_BITSET_MATCH_ANY) == 0 ||
         errno != ETIMEDOUT;
}

void FutexWake(const std::atomic<uint32_t>* word, int waiters) {
  syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, waiters);
}

bool Parker::Park(Deadline deadline) {
  uint32_t state = kEmpty;
  if (state_.compare_exchange_strong(state, kParked, std::memory_order_relaxed)) {
    while (state_.load(std::memory_order_relaxed) == kParked &&
           FutexWait(state_, kParked, deadline)) {
    }
  }
  return state_.exchange(kEmpty, std::memory_order_acquire) == kNotified;
}

bool Event::Wait(Deadline deadline) const {
  uint32_t state = kUnset;
  state_.compare_exchange_strong(state, kAwaited, std::memory_order_relaxed);
  while (!IsSet()) {
    if (!FutexWait(state_, kAwaited, deadline)) return IsSet();
  }
  return true;
}

}  // namespace cleave
