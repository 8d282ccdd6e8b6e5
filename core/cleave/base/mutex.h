// A lock for sections of a few nanoseconds: inline when free, and it spins briefly before it
// sleeps.
#pragma once

#include <atomic>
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

  void unlock() {
    if (state_.exchange(kFree, std::memory_order_release) == kAwaited) FutexWake(&state_, 1);
  }

 private:
  enum : uint32_t { kFree, kHeld, kAwaited };
  static constexpr int kSpins = 64;

  [[gnu::noinline]] void LockContended() {
    for (int i = 0; i < kSpins; ++i) {
      CpuRelax();
      if (state_.load(std::memory_order_relaxed) == kFree && try_lock()) return;
    }
    while (state_.exchange(kAwaited, std::memory_order_acquire) != kFree) {
      FutexWait(state_, kAwaited);
    }
  }

  std::atomic<uint32_t> state_{kFree};
};

}  // namespace cleave::internal
