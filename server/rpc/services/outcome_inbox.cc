#include "server/rpc/services/outcome_inbox.h"

#include <chrono>
#include <utility>

#include <fmt/format.h>

#include "server/rpc/services/errors.h"
#include "server/rpc/services/messages.h"
#include "util/wire.h"

namespace cleave::rpc {
namespace {

// A tag is the job's index, then its weight in Load::unanswered.
constexpr int kWeightBits = 13;
static_assert(1 + kMaxMessageSize / 1024 < 1 << kWeightBits);

// A message is held until it has this much, and then its client can start on the next jobs while
// the pool finishes the rest.
constexpr size_t kMostHeld = 256;
constexpr uint64_t kMostBytesHeld = 64 << 10;
// For when the job that was to follow turns out to be slow.
constexpr auto kLongestHold = std::chrono::milliseconds(1);

}  // namespace

uint64_t OutcomeInbox::Expect(size_t input_size) {
  const uint64_t weight = 1 + input_size / 1024;
  expected_ += weight;
  return next_index_++ << kWeightBits | weight;
}

void OutcomeInbox::Announce() {
  const std::lock_guard lock(mutex_);
  announced_ = expected_;
}

OutcomeInbox::Load OutcomeInbox::load() const {
  const std::lock_guard lock(mutex_);
  return {.messages = messages_.size() - (held_ > 0 ? 1 : 0),
          .bytes = bytes_,
          .unanswered = expected_ - answered_};
}

std::string OutcomeInbox::TakeMessage() {
  const std::lock_guard lock(mutex_);
  std::string message = std::move(messages_.front());
  messages_.pop_front();
  bytes_ -= message.size();
  return message;
}

void OutcomeInbox::OnRecord(uint64_t tag, const JobRecord& record, bool more) {
  const JobStatus& status = record.status;
  if (status.failure.message.empty() && status.output.size <= kMemoryLimit) [[likely]] {
    // What Fill would give, in a third of the time.
    const fmt::format_int digits(record.id);
    const std::string_view id(digits.data(), record.id == 0 ? 0 : digits.size());
    const auto state = ToWire<v1::JobState>(status.state);
    const size_t size = wire::BytesSize(id.size()) + wire::NumberSize(state) +
                        wire::BytesSize(status.output.data.size()) +
                        wire::NumberSize(status.output.size);
    const auto write = [&](wire::Writer& out) {
      out.Bytes(v1::Outcome::kIdFieldNumber, id);
      out.Number(v1::Outcome::kStateFieldNumber, state);
      out.Bytes(v1::Outcome::kOutputFieldNumber, status.output.data);
      out.Number(v1::Outcome::kOutputSizeFieldNumber, status.output.size);
    };
    return Append(tag, size, write, more);
  }
  v1::Outcome outcome;
  try {
    Fill(outcome, record);
  } catch (const Refusal& refusal) {
    Fill(*outcome.mutable_refusal(), RpcError(refusal));
  }
  Append(tag, outcome, more);
}

void OutcomeInbox::OnRefusal(uint64_t tag, const Refusal& refusal) {
  v1::Outcome outcome;
  Fill(*outcome.mutable_refusal(), RpcError(refusal));
  Append(tag, outcome, /*more=*/false);
}

void OutcomeInbox::OnLull() {
  std::unique_lock lock(mutex_);
  if (std::exchange(held_, 0) == 0) return;
  lock.unlock();
  Notify();
}

void OutcomeInbox::Append(uint64_t tag, const v1::Outcome& outcome, bool more) {
  const std::string fields = outcome.SerializeAsString();
  Append(tag, fields.size(), [&](wire::Writer& out) { out.Encoded(fields); }, more);
}

void OutcomeInbox::Append(uint64_t tag, size_t size, auto write, bool more) {
  const uint64_t index = tag >> kWeightBits;
  size += wire::NumberSize(index);

  std::unique_lock lock(mutex_);
  const bool starts_message = messages_.empty() || messages_.back().size() > kMemoryLimit;
  std::string& message = starts_message ? messages_.emplace_back() : messages_.back();
  wire::Writer out(message, wire::BytesSize(size));
  out.Header(v1::StreamJobsResponse::kOutcomesFieldNumber, size);
  out.Number(v1::Outcome::kIndexFieldNumber, index);
  write(out);
  bytes_ += wire::BytesSize(size);
  answered_ += tag % (1 << kWeightBits);
  // The loop knows of this message already.
  if (!starts_message && held_ == 0) return;

  const bool hold =
      more && answered_ < announced_ && held_ + 1 < kMostHeld && bytes_ < kMostBytesHeld;
  held_ = hold ? held_ + 1 : 0;
  const bool set_timer = hold && !std::exchange(timer_set_, true);
  lock.unlock();
  if (!hold) Notify();
  if (set_timer) timer_.After(kLongestHold, [this, self = shared_from_this()] { OnTimer(); });
}

void OutcomeInbox::OnTimer() {
  {
    const std::lock_guard lock(mutex_);
    timer_set_ = false;
  }
  OnLull();
}

}  // namespace cleave::rpc
