// Waiting awake. Putting a CPU to sleep and waking it takes tens of microseconds, which is most of
// a quick round trip.
#pragma once

#include "cleave/base/time.h"

namespace cleave::internal {

// Yields, because what the caller waits for may need this very CPU. But a thread that computes
// would keep it for a whole time slice, whereas a sleeper that is woken goes first. So once that
// has happened, this returns false for a while, and the caller should sleep instead.
bool ShareCpu();

// Calls `poll` until it returns true. False if the deadline comes first, or the CPUs are crowded.
bool PollUntil(Deadline deadline, auto poll) {
  while (!poll()) {
    if (Clock::now() >= deadline || !ShareCpu()) return false;
  }
  return true;
}

// What counts as a short wait: for a lone job's next step, and for a crowd of jobs, which is worth
// more and may have a sync on its way.
inline constexpr Duration kShortWait = std::chrono::microseconds(150);
inline constexpr Duration kShortWaitForCrowd = std::chrono::microseconds(400);

// The waits of one thread. It polls through them for as long as they are all short.
class Vigil {
 public:
  // Under a CPU quota a vigil never polls, since that would spend what real work may need.
  Vigil();

  // Returns once `poll` has returned true or `sleep` has returned.
  void Await(Duration short_wait, auto poll, auto sleep) {
    const Deadline start = Clock::now();
    // A few short waits prove nothing: one request is several events in quick succession.
    const bool lively = allowed_ && start - last_long_wait_ > 2 * short_wait;
    if (!lively || !PollUntil(start + short_wait, poll)) sleep();
    if (const Deadline end = Clock::now(); end - start > short_wait) last_long_wait_ = end;
  }

 private:
  const bool allowed_;
  // When it ended.
  Deadline last_long_wait_ = Clock::now();
};

}  // namespace cleave::internal
