// Jobs as plain values. Text is UTF-8; inputs, outputs and logs are any bytes.
#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace cleave::client {

// Empty for an ephemeral job.
using JobId = std::string;
using Time = std::chrono::sys_time<std::chrono::microseconds>;
using Strings = std::map<std::string, std::string>;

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

constexpr bool IsFinal(State state) { return state >= State::kSucceeded; }

// Such as "timed_out". ParseState throws InvalidRequest, giving the choices.
std::string_view Name(State state);
State ParseState(std::string_view name);

struct JobSpec {
  std::string kind;
  Strings params;
  // Empty for the kind's own pool.
  std::string pool;
  // Submitting the same id again gives the same job. The client makes one up if this is empty.
  std::string request_id;
  // Higher runs first, in a pool with a priority queue.
  int32_t priority = 0;
  // The kind's own apply when these are unset.
  std::optional<std::chrono::nanoseconds> timeout;
  std::optional<uint32_t> retries;
  Strings labels;
  // Not stored, and ended if the connection is lost.
  bool ephemeral = false;
  // Jobs that must succeed first. The outputs of those in `input_from` are the input.
  std::vector<JobId> after;
  std::vector<JobId> input_from;
  // A batch stops at the first item that fails for good.
  bool fail_fast = false;

  bool operator==(const JobSpec&) const = default;
};

struct Failure {
  std::string message;
  // The input is at fault, so another attempt would end the same way.
  bool bad_input = false;
};

// How a job ended, with its whole output.
struct Result {
  JobId id;
  State state = State::kQueued;
  std::string output;
  std::optional<Failure> failure;

  bool ok() const { return state == State::kSucceeded; }
};

// The result of one item of a batch or, if its output is large, a piece of that.
struct ItemResult {
  // The item's place in the batch, from 0.
  uint64_t index = 0;
  std::string output;
  // The output goes on in the next ItemResult.
  bool more = false;
  std::optional<Failure> failure;
  uint32_t attempts = 0;
};

// Items for a batch; for a single job, bytes of input where the kind reports them.
struct Progress {
  uint64_t done = 0;
  // 0 when unknown.
  uint64_t total = 0;
  uint64_t failed_items = 0;
};

struct FailedAttempt {
  uint32_t number = 0;
  std::optional<Time> start_time;
  std::optional<Time> end_time;
  std::string error;
};

// All that is known of a job but its input and output.
struct Job {
  JobId id;
  std::string kind;
  std::string pool;
  State state = State::kQueued;
  std::optional<Failure> failure;
  // What a waiting job waits for.
  std::string wait_reason;
  bool batch = false;
  Progress progress;
  uint64_t input_size = 0;
  uint64_t output_size = 0;
  Strings params;
  Strings labels;
  std::string request_id;
  int32_t priority = 0;
  uint32_t attempts = 0;
  std::vector<FailedAttempt> failed_attempts;
  std::vector<JobId> after;
  std::vector<JobId> input_from;
  JobId retry_of;
  std::optional<Time> create_time;
  std::optional<Time> start_time;
  std::optional<Time> end_time;

  bool ok() const { return state == State::kSucceeded; }
};

// Fields that are left empty match every job.
struct JobFilter {
  std::string pool;
  std::string kind;
  std::optional<State> state;
  Strings labels;
};

struct LogChunk {
  uint32_t attempt = 0;
  // Bytes of this attempt's log that were cut just before `text`.
  uint64_t cut_bytes = 0;
  std::string_view text;
};

}  // namespace cleave::client
