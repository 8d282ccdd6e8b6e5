// Decides which forks are too small to be worth recording. Used by one worker only.
//
// Recording a fork takes nanoseconds, but so does a whole subtree near the leaves of a fine
// recursion. So a worker times the forks that it records, and keeps a horizon: the depth below
// which it makes plain calls instead. It moves the horizon so as to record about one fork every
// ten microseconds, which is sooner than a sleeping thief could arrive.
//
// A fork that was not recorded cannot be stolen, so the evidence is kept narrow. It holds for one
// call site, within one outermost call of it, on one worker, and only until another worker asks
// for work. Every recursion therefore starts with all of its forks recorded, and one with slow
// leaves stays that way.
#pragma once

#include <algorithm>
#include <chrono>
#include <climits>

#include "cleave/base/time.h"
#include "cleave/forkjoin/context.h"

namespace cleave::internal {

class Pace {
 public:
  explicit Pace(Site site) : site_(site) {}

  Site site() const { return site_; }

  // Whether forks nested in the current one may be plain calls.
  bool AtHorizon() const { return depth_ >= horizon_; }

  void EnterFork() {
    deepest_ = std::max(deepest_, ++depth_);
    if (++forks_ == kWindow) EndWindow();
  }

  void LeaveFork() { --depth_; }

  void Forget() {
    horizon_ = kNoHorizon;
    window_start_ = {};
  }

 private:
  static constexpr int kWindow = 32;  // Forks for each reading of the clock.
  static constexpr int kNoHorizon = INT_MAX;
  static constexpr int kMinHorizon = 4;
  static constexpr Duration kTooFast = kWindow * std::chrono::microseconds(4);
  static constexpr Duration kTooSlow = kWindow * std::chrono::microseconds(16);

  void EndWindow() {
    const Deadline now = Clock::now();
    const Duration elapsed = now - window_start_;
    if (elapsed < kTooFast) {
      const int step = elapsed < kTooFast / 16 ? 3 : 1;
      horizon_ = std::max(kMinHorizon, std::min(horizon_, deepest_) - step);
    } else if (elapsed > 4 * kTooSlow) {
      horizon_ = kNoHorizon;
    } else if (elapsed > kTooSlow && horizon_ != kNoHorizon) {
      ++horizon_;
    }
    window_start_ = now;
    forks_ = 0;
    deepest_ = 0;
  }

  const Site site_;
  int depth_ = 0;
  int horizon_ = kNoHorizon;
  // The current window.
  int forks_ = 0;
  int deepest_ = 0;
  Deadline window_start_;
};

}  // namespace cleave::internal
