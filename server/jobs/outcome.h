// The rules of a job's life: what becomes of it when an attempt ends.
#pragma once

#include <chrono>
#include <cstdint>
#include <exception>
#include <string>

#include "server/config/kind_config.h"
#include "server/jobs/record.h"

namespace cleave {

// A job fails when it has been running in this many crashes.
inline constexpr uint32_t kCrashLimit = 3;

enum class Ending {
  kSucceeded,
  kFailed,
  kTimedOut,
  kCancelled,
  kDiscarded,
  // The remaining three are no fault of the job's, as far as anyone knows.
  kShutdown,
  kStoreFailed,
  kCrash,
};

struct Outcome {
  Ending ending = Ending::kSucceeded;
  Failure failure;
  Bytes output;
};

// What a kind, or the store, threw while a job ran.
Outcome OutcomeOf(const std::exception_ptr& error);
Outcome TimedOutAfter(std::chrono::nanoseconds timeout);
Outcome ShutdownOutcome();

// Whether the reason for which an attempt was asked to stop replaces what the attempt gave.
bool Overrides(const Outcome& stop, const Outcome& outcome);

struct Rules {
  uint32_t retries = 0;
  std::chrono::nanoseconds retry_delay{0};
  OnInterrupt on_interrupt = OnInterrupt::kRerun;
  // The job cannot have caused a crash.
  bool harmless = false;

  // Whether a job or an item that ended so, for the `failures`th time, is tried again.
  bool AllowRetry(const Outcome& outcome, uint32_t failures) const;
  // With jitter, so that jobs which failed together do not return together.
  std::chrono::microseconds Backoff(uint32_t failures) const;
};

// Starts an attempt at a queued job.
void Begin(JobStatus& status);

// Moves a running job on: to a final state, back to the queue, or to wait for another attempt.
void Conclude(JobStatus& status, Outcome outcome, const Rules& rules);

// Ends a job in the final state that `outcome` calls for.
void Finalize(JobStatus& status, Outcome outcome);

}  // namespace cleave
