#include "server/rpc/services/messages.h"

#include <charconv>

#include <fmt/format.h>

#include "server/jobs/refusal.h"
#include "util/units.h"

namespace cleave::rpc {
namespace {

static_assert(static_cast<int>(State::kDiscarded) + 1 == v1::JOB_STATE_DISCARDED);

void FillTime(google::protobuf::Timestamp& out, Time time) {
  const int64_t micros = time.time_since_epoch().count();
  out.set_seconds(micros / 1'000'000);
  out.set_nanos(static_cast<int32_t>(micros % 1'000'000 * 1000));
}

// What Job and Outcome have in common.
template <typename Out>
void FillResult(Out& out, const JobRecord& job) {
  const JobStatus& status = job.status;
  if (job.id != 0) out.set_id(std::to_string(job.id));
  out.set_state(ToWire<v1::JobState>(status.state));
  out.set_output_size(status.output.size);
  if (!status.failure.message.empty()) {
    out.mutable_failure()->set_message(status.failure.message);
    out.mutable_failure()->set_bad_input(status.failure.bad_input);
  }
}

template <typename Out>
void FillSmallOutput(Out& out, const JobRecord& job) {
  const Bytes& output = job.status.output;
  if (output.size <= kMemoryLimit) {
    out.set_output(output.data);
  } else if (job.spec->ephemeral) {
    throw Refusal(Refusal::Reason::kLimitExceeded,
                  fmt::format("the ephemeral job's output is {}, and this call can return {}; send "
                              "it with UploadJob, or not as ephemeral",
                              FormatSize(output.size), FormatSize(kMemoryLimit)));
  }
}

}  // namespace

JobId ParseJobId(std::string_view text) {
  JobId id = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), id);
  if (error != std::errc() || end != text.data() + text.size() || id < 1) {
    throw std::invalid_argument(Quote(text) + " is not a job id, which is a number such as 42");
  }
  return id;
}

std::chrono::nanoseconds ParseDuration(const google::protobuf::Duration& duration,
                                       std::string_view field) {
  const std::chrono::seconds seconds(duration.seconds());
  if (duration.seconds() < 0 || duration.nanos() < 0 || seconds > std::chrono::years(100)) {
    throw std::invalid_argument(fmt::format("{} must be from 0 to 100 years", field));
  }
  return seconds + std::chrono::nanoseconds(duration.nanos());
}

void Parse(const v1::JobSpec& in, JobSpec& out) {
  out.kind = in.kind();
  if (!in.pool().empty()) out.pool = in.pool();
  if (!in.request_id().empty()) out.request_id = in.request_id();
  if (in.params_size() > 0) out.params.insert(in.params().begin(), in.params().end());
  if (in.labels_size() > 0) out.labels.insert(in.labels().begin(), in.labels().end());
  out.priority = in.priority();
  if (in.has_timeout()) out.timeout = ParseDuration(in.timeout(), "timeout");
  if (in.has_retries()) out.retries = in.retries();
  for (const std::string& id : in.after()) out.after.push_back(ParseJobId(id));
  for (const std::string& id : in.input_from()) out.input_from.push_back(ParseJobId(id));
  out.ephemeral = in.ephemeral();
  out.batch = in.has_batch();
  out.fail_fast = out.batch && in.batch().fail_fast();
}

void Fill(google::protobuf::Duration& out, std::chrono::nanoseconds duration) {
  out.set_seconds(duration.count() / 1'000'000'000);
  out.set_nanos(static_cast<int32_t>(duration.count() % 1'000'000'000));
}

void Fill(v1::Job& out, const JobRecord& job) {
  const JobSpec& spec = *job.spec;
  const JobStatus& status = job.status;
  FillResult(out, job);
  out.set_kind(spec.kind);
  out.set_pool(spec.pool);
  out.set_input_size(job.input.size);
  for (const auto& [key, value] : spec.params) (*out.mutable_params())[key] = value;
  for (const auto& [key, value] : spec.labels) (*out.mutable_labels())[key] = value;
  if (!spec.request_id.empty()) out.set_request_id(spec.request_id);
  out.set_priority(spec.priority);
  out.set_batch(spec.batch);
  for (const JobId id : spec.after) out.add_after(std::to_string(id));
  for (const JobId id : spec.input_from) out.add_input_from(std::to_string(id));
  if (spec.retry_of != 0) out.set_retry_of(std::to_string(spec.retry_of));

  if (status.progress != Progress{}) {
    out.mutable_progress()->set_done(status.progress.done);
    out.mutable_progress()->set_total(status.progress.total);
    out.mutable_progress()->set_failed_items(status.progress.failed_items);
  }
  out.set_attempts(status.attempts);
  for (const FailedAttempt& failed : status.failed_attempts) {
    v1::Attempt& attempt = *out.add_failed_attempts();
    attempt.set_number(failed.number);
    FillTime(*attempt.mutable_start_time(), failed.start_time);
    FillTime(*attempt.mutable_end_time(), failed.end_time);
    attempt.set_error(failed.error);
  }
  if (!status.wait_reason.empty()) out.set_wait_reason(status.wait_reason);
  FillTime(*out.mutable_create_time(), status.create_time);
  if (status.start_time != Time()) FillTime(*out.mutable_start_time(), status.start_time);
  if (status.end_time != Time()) FillTime(*out.mutable_end_time(), status.end_time);
}

v1::Job JobWithOutput(const JobRecord& job) {
  v1::Job out;
  Fill(out, job);
  FillSmallOutput(out, job);
  return out;
}

void Fill(v1::Outcome& out, const JobRecord& job) {
  FillSmallOutput(out, job);
  FillResult(out, job);
}

}  // namespace cleave::rpc
