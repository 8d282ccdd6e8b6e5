#include "client/library/messages.h"

#include <optional>
#include <utility>

#include <fmt/format.h>

#include "cleave/client/error.h"
#include "util/text.h"
#include "util/utf8.h"

namespace cleave::client {
namespace {

// Each is in the order of its enum in the API, whose values count from 1.
constexpr EnumNames<State, 8> kStates{
    {"waiting", "queued", "running", "succeeded", "failed", "cancelled", "timed_out", "discarded"}};
constexpr std::array<std::string_view, 2> kPoolTypes = {"thread_pool", "fork_join"};
constexpr std::array<std::string_view, 4> kQueueTypes = {"array", "linked", "synchronous",
                                                         "priority"};
constexpr std::array<std::string_view, 5> kRejections = {"abort", "discard", "discard_oldest",
                                                         "caller_runs", "block"};

std::string NameOf(size_t value, std::span<const std::string_view> names) {
  return std::string(value - 1 < names.size() ? names[value - 1] : "unknown");
}

int ValueOf(std::string_view name, std::string_view what, std::span<const std::string_view> names) {
  const auto index = FindChoice(name, names);
  if (!index) throw InvalidRequest(UnknownChoice(what, name, names));
  return static_cast<int>(*index) + 1;
}

std::optional<Time> DecodeTime(const google::protobuf::Timestamp& time) {
  if (time.seconds() == 0) return std::nullopt;
  return Time(std::chrono::seconds(time.seconds()) + Time::duration(time.nanos() / 1000));
}

template <typename Message>
std::optional<Failure> FailureOf(const Message& message) {
  if (!message.has_failure()) return std::nullopt;
  return Decode(message.failure());
}

using WireStrings = google::protobuf::Map<std::string, std::string>;

void EncodeStrings(const Strings& strings, std::string_view what, WireStrings& message) {
  for (const auto& [key, value] : strings) message[Text(key, what)] = Text(value, what);
}

Strings DecodeStrings(const WireStrings& message) {
  Strings strings;
  for (const auto& entry : message) strings.emplace(entry.first, entry.second);
  return strings;
}

}  // namespace

std::string_view Name(State state) { return kStates[state]; }

State ParseState(std::string_view name) {
  return static_cast<State>(ValueOf(name, "state", kStates.names) - 1);
}

std::string Text(std::string text, std::string_view what) {
  if (!IsUtf8(text)) throw InvalidRequest(fmt::format("{} {} is not UTF-8", what, Quote(text)));
  return text;
}

void Encode(std::chrono::nanoseconds duration, google::protobuf::Duration& message) {
  message.set_seconds(duration.count() / std::nano::den);
  message.set_nanos(static_cast<int32_t>(duration.count() % std::nano::den));
}

void Encode(const JobSpec& spec, v1::JobSpec& message) {
  message.set_kind(Text(spec.kind, "kind"));
  if (!spec.pool.empty()) message.set_pool(Text(spec.pool, "pool"));
  if (!spec.request_id.empty()) message.set_request_id(Text(spec.request_id, "request id"));
  if (!spec.params.empty()) EncodeStrings(spec.params, "parameter", *message.mutable_params());
  if (!spec.labels.empty()) EncodeStrings(spec.labels, "label", *message.mutable_labels());
  if (spec.timeout) Encode(*spec.timeout, *message.mutable_timeout());
  if (spec.retries) message.set_retries(*spec.retries);
  message.set_priority(spec.priority);
  message.set_ephemeral(spec.ephemeral);
  for (const JobId& id : spec.after) message.add_after(Text(id, "job id"));
  for (const JobId& id : spec.input_from) message.add_input_from(Text(id, "job id"));
}

void Encode(const JobFilter& filter, v1::ListJobsRequest& message) {
  message.set_pool(Text(filter.pool, "pool"));
  message.set_kind(Text(filter.kind, "kind"));
  if (filter.state) message.set_state(v1::JobState(static_cast<int>(*filter.state) + 1));
  EncodeStrings(filter.labels, "label", *message.mutable_labels());
}

void Encode(const PoolChange& change, v1::UpdatePoolRequest& message) {
  const auto field = [&](const char* name) {
    message.mutable_update_mask()->add_paths(name);
    return message.mutable_pool();
  };
  if (change.core_threads) field("core_threads")->set_core_threads(*change.core_threads);
  if (change.max_threads) field("max_threads")->set_max_threads(*change.max_threads);
  if (change.parallelism) field("parallelism")->set_parallelism(*change.parallelism);
  if (change.keep_alive) Encode(*change.keep_alive, *field("keep_alive")->mutable_keep_alive());
  if (change.queue_capacity) {
    v1::Pool* const pool = field("queue_capacity");
    if (*change.queue_capacity != kUnbounded) pool->set_queue_capacity(*change.queue_capacity);
  }
  if (change.rejection) {
    const int value = ValueOf(*change.rejection, "rejection policy", kRejections);
    field("rejection")->set_rejection(static_cast<v1::Rejection>(value));
  }
}

std::chrono::nanoseconds Decode(const google::protobuf::Duration& message) {
  return std::chrono::seconds(message.seconds()) + std::chrono::nanoseconds(message.nanos());
}

State DecodeState(uint64_t state) {
  if (state < v1::JOB_STATE_WAITING || state > v1::JOB_STATE_DISCARDED) {
    throw Error("the server sent a job in a state that this client does not know; upgrade it");
  }
  return static_cast<State>(state - 1);
}

Failure Decode(const v1::Failure& message) { return {message.message(), message.bad_input()}; }

Job Decode(const v1::Job& message) {
  const v1::Progress& progress = message.progress();
  Job job{.id = message.id(),
          .kind = message.kind(),
          .pool = message.pool(),
          .state = DecodeState(message.state()),
          .failure = FailureOf(message),
          .wait_reason = message.wait_reason(),
          .batch = message.batch(),
          .progress = {progress.done(), progress.total(), progress.failed_items()},
          .input_size = message.input_size(),
          .output_size = message.output_size(),
          .params = DecodeStrings(message.params()),
          .labels = DecodeStrings(message.labels()),
          .request_id = message.request_id(),
          .priority = message.priority(),
          .attempts = message.attempts(),
          .after = {message.after().begin(), message.after().end()},
          .input_from = {message.input_from().begin(), message.input_from().end()},
          .retry_of = message.retry_of(),
          .create_time = DecodeTime(message.create_time()),
          .start_time = DecodeTime(message.start_time()),
          .end_time = DecodeTime(message.end_time())};
  for (const v1::Attempt& attempt : message.failed_attempts()) {
    job.failed_attempts.push_back({attempt.number(), DecodeTime(attempt.start_time()),
                                   DecodeTime(attempt.end_time()), attempt.error()});
  }
  return job;
}

Kind Decode(const v1::Kind& message) {
  Kind kind{message.name(), message.pool(), message.type(), message.description()};
  for (const v1::Param& param : message.params()) {
    kind.params.push_back({param.name(), param.description()});
    if (param.has_default_value()) kind.params.back().default_value = param.default_value();
  }
  return kind;
}

Pool Decode(const v1::Pool& message) {
  const v1::PoolStats& stats = message.stats();
  return {.name = message.name(),
          .type = NameOf(message.type(), kPoolTypes),
          .core_threads = message.core_threads(),
          .max_threads = message.max_threads(),
          .parallelism = message.parallelism(),
          .keep_alive = Decode(message.keep_alive()),
          .queue_type = NameOf(message.queue_type(), kQueueTypes),
          .queue_capacity = message.has_queue_capacity() ? message.queue_capacity() : kUnbounded,
          .rejection = NameOf(message.rejection(), kRejections),
          .paused = message.paused(),
          .stats = {.threads = stats.threads(),
                    .active_threads = stats.active_threads(),
                    .queued_jobs = stats.queued_jobs(),
                    .oldest_queued = Decode(stats.oldest_queued()),
                    .busy_time = Decode(stats.busy_time()),
                    .steals = stats.steals(),
                    .submitted_jobs = stats.submitted_jobs(),
                    .finished_jobs = stats.finished_jobs(),
                    .failed_jobs = stats.failed_jobs(),
                    .rejected_jobs = stats.rejected_jobs()}};
}

ItemResult TakeItem(v1::ItemResult& message) {
  return {message.index(), std::move(*message.mutable_output()), message.more(), FailureOf(message),
          message.attempts()};
}

Result TakeResult(v1::Job& message) {
  return {message.id(), DecodeState(message.state()), std::move(*message.mutable_output()),
          FailureOf(message)};
}

}  // namespace cleave::client
