// Adds up the time that threads work, including on what they have not finished. For any thread.
#pragma once

#include <cstdint>

#include "cleave/base/scope_exit.h"
#include "cleave/base/time.h"
#include "server/pools/sharded.h"

namespace cleave {

class BusyMeter {
 public:
  // The calling thread counts as working for as long as the result lives.
  [[nodiscard]] auto Measure() {
    Step(1);
    return ScopeExit([this] { Step(-1); });
  }

  Duration Total() const {
    uint64_t total = 0;
    uint64_t now = 0;
    parts_.Read([&](const Part& part) {
      if (now == 0) now = Ticks();
      total += part.ends_less_starts + part.working * now;
    });
    return Duration(total);
  }

 private:
  // Unsigned, because the parts wrap around and only their sum has a meaning.
  struct Part {
    uint64_t working = 0;
    uint64_t ends_less_starts = 0;
  };

  static uint64_t Ticks() { return Clock::now().time_since_epoch().count(); }

  void Step(uint64_t threads) {
    parts_.Update([&](Part& part) {
      part.working += threads;
      part.ends_less_starts -= threads * Ticks();
    });
  }

  Sharded<Part> parts_;
};

}  // namespace cleave
