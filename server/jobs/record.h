// A job as plain values: what was asked, and how far it has come.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cleave/kind.h"
#include "server/jobs/bytes.h"
#include "util/text.h"

namespace cleave {

// Rises in order of arrival, from 1. An ephemeral job has 0.
using JobId = int64_t;
// The epoch stands for "not yet".
using Time = std::chrono::sys_time<std::chrono::microseconds>;
using Labels = Params;

inline Time Now() {
  return std::chrono::time_point_cast<Time::duration>(std::chrono::system_clock::now());
}

// Stores keep these numbers.
enum class State {
  kWaiting,
  kQueued,
  kRunning,
  kSucceeded,
  kFailed,
  kCancelled,
  kTimedOut,
  kDiscarded,
};

inline constexpr EnumNames<State, 8> kStateNames{
    {"waiting", "queued", "running", "succeeded", "failed", "cancelled", "timed_out", "discarded"}};

constexpr bool IsFinal(State state) { return state >= State::kSucceeded; }

// Never changes once the job is accepted.
struct JobSpec {
  bool operator==(const JobSpec&) const = default;
  bool has_dependencies() const { return !after.empty() || !input_from.empty(); }
  std::vector<JobId> dependencies() const {
    std::vector<JobId> ids = after;
    ids.insert(ids.end(), input_from.begin(), input_from.end());
    return ids;
  }

  std::string kind;
  // Filled in from the kind when the client names none.
  std::string pool;
  std::string request_id;
  // Of all that the client sent, to tell a repeated request from a reused id.
  uint64_t fingerprint = 0;
  Params params;
  Labels labels;
  int32_t priority = 0;
  // The kind's own apply when these are unset.
  std::optional<std::chrono::nanoseconds> timeout;
  std::optional<uint32_t> retries;
  std::vector<JobId> after;
  std::vector<JobId> input_from;
  JobId retry_of = 0;
  bool ephemeral = false;

  // A batch's input is its items, as ItemWriter packs them.
  bool batch = false;
  bool fail_fast = false;
  uint64_t item_count = 0;

  // A part is a batch that holds some of the work of this job and attempt, for another node to run.
  // A shared store does not list parts, and tidies a final one away once its job is not running.
  JobId part_of = 0;
  uint32_t part_of_attempt = 0;
  // The part's items are for Kind::RunPiece.
  bool pieces = false;
};

struct Failure {
  // Printable, and at most a few KiB. Empty for no failure.
  std::string message;
  bool bad_input = false;
};

struct FailedAttempt {
  uint32_t number = 0;
  Time start_time;
  Time end_time;
  std::string error;
};

struct Progress {
  uint64_t done = 0;
  uint64_t total = 0;
  uint64_t failed_items = 0;

  bool operator==(const Progress&) const = default;
};

struct JobStatus {
  // When a queued job joined the queue.
  Time queue_time() const { return std::max(create_time, wake_time); }

  State state = State::kQueued;
  Failure failure;
  Bytes output;
  Progress progress;
  // Attempts started, those among them that count against `retries`, and those that a crash cut
  // off.
  uint32_t attempts = 0;
  uint32_t failures = 0;
  uint32_t crashes = 0;
  std::vector<FailedAttempt> failed_attempts;
  Time create_time;
  // Of the latest attempt.
  Time start_time;
  Time end_time;
  // A waiting job is not due before this.
  Time wake_time;
  std::string wait_reason;
};

// The wake_time of a job whose kind or pool has left the configuration.
inline constexpr Time kParked = Time::max();

struct JobRecord {
  JobId id = 0;
  // Rises each time that a node takes the job, and fences the writes of those who held it before.
  int64_t claim = 0;
  // Rises with each write. Only a shared store need keep it.
  int64_t revision = 0;
  std::shared_ptr<const JobSpec> spec;
  // Always has its size. Use Store::ReadInput when it is not readable.
  Bytes input;
  JobStatus status;
};

}  // namespace cleave
