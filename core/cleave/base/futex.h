// Sleeping on a word of memory. The standard library's semaphore and condition variable can lose
// wake-ups in toolchains that Cleave supports, so everything that sleeps is built on this.
#pragma once

#include <atomic>
#include <climits>
#include <cstdint>

#include "cleave/base/time.h"

namespace cleave {

// Sleeps while `word` holds `expected`; may return early. False once the deadline has passed.
bool FutexWait(const std::atomic<uint32_t>& word, uint32_t expected, Deadline deadline = kNever);

// Only the address is used, so the word may have been destroyed by a waiter that saw it change.
void FutexWake(const std::atomic<uint32_t>* word, int waiters);
inline void FutexWakeAll(const std::atomic<uint32_t>* word) { FutexWake(word, INT_MAX); }

// Lets one thread sleep until any other wakes it. An Unpark that comes first is remembered, so the
// owner checks its condition, parks, and checks again.
class Parker {
 public:
  // Consumes an Unpark, waiting for one if need be. False if the deadline came first.
  bool Park(Deadline deadline = kNever);

  // The same without waiting.
  bool TryPark() {
    return state_.load(std::memory_order_relaxed) == kNotified &&
           state_.exchange(kEmpty, std::memory_order_acquire) == kNotified;
  }

  void Unpark() {
    if (state_.exchange(kNotified, std::memory_order_release) == kParked) FutexWakeAll(&state_);
  }

 private:
  enum : uint32_t { kEmpty, kParked, kNotified };
  std::atomic<uint32_t> state_{kEmpty};
};

// A flag that is set once and that any number of threads may wait for. A waiter may destroy it as
// soon as Wait has returned true.
class Event {
 public:
  void Set() {
    if (state_.exchange(kSet, std::memory_order_release) == kAwaited) FutexWakeAll(&state_);
  }

  bool IsSet() const { return state_.load(std::memory_order_acquire) == kSet; }

  // False if the deadline came first.
  bool Wait(Deadline deadline = kNever) const;

 private:
  enum : uint32_t { kUnset, kAwaited, kSet };
  mutable std::atomic<uint32_t> state_{kUnset};
};

}  // namespace cleave
