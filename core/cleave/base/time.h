// The clock that every time-out in the library uses.
#pragma once

#include <chrono>

namespace cleave {

using Clock = std::chrono::steady_clock;
using Duration = Clock::duration;
using Deadline = Clock::time_point;

inline constexpr Duration kForever = Duration::max();
inline constexpr Deadline kNever = Deadline::max();

// Now plus `timeout`, or kNever where the sum would overflow.
inline Deadline DeadlineAfter(Duration timeout) {
  const Deadline now = Clock::now();
  return timeout >= kNever - now ? kNever : now + timeout;
}

}  // namespace cleave
