// A lock for sections of a few nanoseconds: inline when free, and it spins briefly before it
// sleeps.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>

#include "cleave/base/futex.h"
#include "cleave/base/hardware.h"

namespace cleave::internal {

class Mutex {
 public:
  bool try_lock() {
    uint32_t expected = kFree;
    return state_.compare_exchange_strong(expected, kHeld, std::memory_order_acquire,
                                          std::memory_order_relaxed);
  }

  void lock() {
    if (!try_lock()) LockContended();
  }

  // An exchange would double the lock's cost. Without one, a thread that begins to wait between
  // these two steps goes unnoticed. The kernel then sees the store and does not put it to sleep,
  // unless the holder is preempted just here; for that case a waiter's sleep has a limit.
  void unlock() {
    const bool awaited = state_.load(std::memory_order_relaxed) == kAwaited;
    state_.store(kFree, std::memory_order_release);
    if (awaited) FutexWake(&state_, 1);
  }

 private:
  enum : uint32_t { kFree, kHeld, kAwaited };
  static constexpr int kSpins = 64;
  static constexpr Duration kLongestSleep = std::chrono::milliseconds(1);

  [[gnu::noinline]] void LockContended() {
    for (int i = 0; i < kSpins; ++i) {
      CpuRelax();
      if (state_.load(std::memory_order_relaxed) == kFree && try_lock()) return;
    }
    while (state_.exchange(kAwaited, std::memory_order_acquire) != kFree) {
      FutexWait(state_, kAwaited, DeadlineAfter(kLongestSleep));
    }
  }

  std::atomic<uint32_t> state_{kFree};
};

}  // namespace cleave::internal
