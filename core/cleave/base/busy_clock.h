// How long one thread has worked. That thread starts and stops it, and any thread may read it.
#pragma once

#include <algorithm>
#include <atomic>

#include "cleave/base/time.h"

namespace cleave::internal {

class BusyClock {
 public:
  void Start(Deadline now) { Add(-now.time_since_epoch()); }
  void Stop(Deadline now) { Add(now.time_since_epoch()); }

  bool running() const { return total_.load(std::memory_order_relaxed) < Duration::zero(); }

  // Includes the time since Start, if it is running, and never goes down.
  Duration Read() const {
    Duration total = total_.load(std::memory_order_relaxed);
    if (total < Duration::zero()) total += Clock::now().time_since_epoch();
    // An earlier reader may have counted a moment past a Stop that it could not see yet.
    Duration most = most_read_.load(std::memory_order_relaxed);
    while (most < total && !most_read_.compare_exchange_weak(most, total)) {
    }
    return std::max(most, total);
  }

 private:
  void Add(Duration change) {
    total_.store(total_.load(std::memory_order_relaxed) + change, std::memory_order_relaxed);
  }

  // The sum of the stops less that of the starts, so negative exactly while it is running.
  std::atomic<Duration> total_{};
  mutable std::atomic<Duration> most_read_{};
};

}  // namespace cleave::internal
