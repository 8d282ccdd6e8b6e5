#include "server/jobs/outcome.h"

#include <algorithm>
#include <random>
#include <system_error>
#include <utility>

#include <fmt/core.h>

#include "server/jobs/refusal.h"
#include "util/units.h"

namespace cleave {
namespace {

constexpr size_t kMessageLimit = 4000;
// More than any job's retries, so only endless interruptions lose their oldest entries.
constexpr size_t kAttemptsKept = 200;

Outcome Failed(Ending ending, std::string_view what, bool bad_input = false) {
  std::string message = Printable(what.substr(0, kMessageLimit));
  // Escapes make it longer. The second pass escapes a character that the cut has split.
  if (message.size() > kMessageLimit) message = Printable(message.substr(0, kMessageLimit));
  if (message.empty()) message = "failed without a message";
  return {ending, {std::move(message), bad_input}};
}

State FinalState(Ending ending) {
  switch (ending) {
    case Ending::kSucceeded:
      return State::kSucceeded;
    case Ending::kTimedOut:
      return State::kTimedOut;
    case Ending::kCancelled:
      return State::kCancelled;
    case Ending::kDiscarded:
      return State::kDiscarded;
    default:
      return State::kFailed;
  }
}

void WaitToRetry(JobStatus& status, std::chrono::microseconds delay, std::string reason) {
  status.state = State::kWaiting;
  status.wake_time = Now() + delay;
  status.wait_reason = std::move(reason);
}

void ConcludeInterrupted(JobStatus& status, Outcome outcome, const Rules& rules) {
  if (outcome.ending == Ending::kCrash && !rules.harmless) ++status.crashes;
  if (rules.on_interrupt == OnInterrupt::kFail) {
    Finalize(status, std::move(outcome));
  } else if (status.crashes >= kCrashLimit) {
    outcome.failure.message = fmt::format(
        "the daemon crashed {} times while this job was running, so it is not tried again",
        status.crashes);
    Finalize(status, std::move(outcome));
  } else if (outcome.ending == Ending::kStoreFailed) {
    WaitToRetry(status, rules.Backoff(status.attempts), "the disk: " + outcome.failure.message);
  } else {
    status.state = State::kQueued;
  }
}

}  // namespace

Outcome OutcomeOf(const std::exception_ptr& error) {
  try {
    std::rethrow_exception(error);
  } catch (const BadInput& bad) {
    return Failed(Ending::kFailed, bad.what(), true);
  } catch (const Refusal& refusal) {
    const bool passing = refusal.reason == Refusal::Reason::kDiskFull ||
                         refusal.reason == Refusal::Reason::kStoreUnavailable;
    return Failed(passing ? Ending::kStoreFailed : Ending::kFailed, refusal.what(),
                  refusal.reason == Refusal::Reason::kInvalidRequest);
  } catch (const std::system_error& failure) {
    const bool full = failure.code() == std::errc::no_space_on_device;
    return Failed(full ? Ending::kStoreFailed : Ending::kFailed, failure.what());
  } catch (const std::bad_alloc&) {
    return Failed(Ending::kFailed, "the daemon ran out of memory");
  } catch (const std::exception& failure) {
    return Failed(Ending::kFailed, failure.what());
  } catch (...) {
    return Failed(Ending::kFailed, "the kind threw something that is not a std::exception");
  }
}

Outcome TimedOutAfter(std::chrono::nanoseconds timeout) {
  return {Ending::kTimedOut, {"timed out after " + FormatDuration(timeout)}};
}

Outcome ShutdownOutcome() { return {Ending::kShutdown, {"interrupted by a shutdown"}}; }

bool Overrides(const Outcome& stop, const Outcome& outcome) {
  return stop.ending != Ending::kShutdown || outcome.ending != Ending::kSucceeded;
}

bool Rules::AllowRetry(const Outcome& outcome, uint32_t failures) const {
  const bool failed = outcome.ending == Ending::kFailed || outcome.ending == Ending::kTimedOut;
  return failed && !outcome.failure.bad_input && failures <= retries;
}

std::chrono::microseconds Rules::Backoff(uint32_t failures) const {
  thread_local std::minstd_rand random(std::random_device{}());
  const double jitter = std::uniform_real_distribution(0.75, 1.25)(random);
  const double growth = 1U << std::min(failures - 1, 6U);
  return std::chrono::duration_cast<std::chrono::microseconds>(retry_delay * growth * jitter);
}

void Begin(JobStatus& status) {
  status.state = State::kRunning;
  status.start_time = Now();
  ++status.attempts;
}

void Conclude(JobStatus& status, Outcome outcome, const Rules& rules) {
  if (outcome.ending == Ending::kSucceeded || outcome.ending == Ending::kCancelled) {
    Finalize(status, std::move(outcome));
    return;
  }
  auto& history = status.failed_attempts;
  if (history.size() == kAttemptsKept) history.erase(history.begin());
  history.push_back({status.attempts, status.start_time, Now(), outcome.failure.message});

  if (outcome.ending >= Ending::kShutdown) {
    ConcludeInterrupted(status, std::move(outcome), rules);
  } else if (rules.AllowRetry(outcome, ++status.failures)) {
    WaitToRetry(status, rules.Backoff(status.failures),
                fmt::format("retry {} of {}", status.failures, rules.retries));
  } else {
    Finalize(status, std::move(outcome));
  }
}

void Finalize(JobStatus& status, Outcome outcome) {
  status.state = FinalState(outcome.ending);
  status.failure = std::move(outcome.failure);
  status.output = std::move(outcome.output);
  status.end_time = Now();
  status.wait_reason.clear();
  if (status.state == State::kSucceeded) status.progress.done = status.progress.total;
}

}  // namespace cleave
