// Lets a fixed number of threads hold it at a time, and has the others wait. For any thread.
#pragma once

#include <atomic>
#include <cstdint>

#include "cleave/base/futex.h"

namespace cleave::postgres {

class Turns {
 public:
  explicit Turns(uint32_t count) : free_(count) {}

  void lock() {
    for (;;) {
      uint32_t free = free_;
      if (free == 0) {
        FutexWait(free_, 0);
      } else if (free_.compare_exchange_weak(free, free - 1)) {
        return;
      }
    }
  }

  void unlock() {
    ++free_;
    FutexWake(&free_, 1);
  }

 private:
  std::atomic<uint32_t> free_;
};

}  // namespace cleave::postgres
