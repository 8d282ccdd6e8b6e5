// Holds pool threads back when they produce results faster than the store takes them, which would
// otherwise pile up in memory. For any thread.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>

#include "cleave/base/function_ref.h"
#include "cleave/base/futex.h"

namespace cleave {

class OutputThrottle {
 public:
  // Counts an output that is about to be left for the clerk. Returns whether to Wait once it is.
  bool Count(uint64_t size) { return size > kNegligible && (pending_ += size) > kLimit; }

  // Until the clerk has caught up, or `give_up` says so.
  void Wait(FunctionRef<bool()> give_up) {
    for (uint32_t seen = resets_; pending_ > kLimit && !give_up(); seen = resets_) {
      FutexWait(resets_, seen, DeadlineAfter(kPoll));
    }
  }

  // The clerk has committed all that it had taken.
  void Reset() {
    if (pending_.exchange(0) <= kLimit) return;
    ++resets_;
    FutexWakeAll(&resets_);
  }

 private:
  // No more than a queued job may hold as input.
  static constexpr uint64_t kNegligible = 1024;
  static constexpr uint64_t kLimit = uint64_t{16} << 20;
  static constexpr std::chrono::milliseconds kPoll{50};

  std::atomic<uint64_t> pending_ = 0;
  std::atomic<uint32_t> resets_ = 0;
};

}  // namespace cleave
