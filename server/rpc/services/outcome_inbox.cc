#include "server/rpc/services/outcome_inbox.h"

#include <chrono>
#include <utility>

#include "server/rpc/services/errors.h"
#include "server/rpc/services/messages.h"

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
  // Reused, so that a small outcome allocates nothing; a large one must not stay with the thread.
  thread_local v1::Outcome reused;
  v1::Outcome fresh;
  v1::Outcome& outcome = record.status.output.size <= 4096 ? reused : fresh;
  outcome.Clear();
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

void OutcomeInbox::Append(uint64_t tag, v1::Outcome& outcome, bool more) {
  outcome.set_index(tag >> kWeightBits);
  const FieldHeader header(v1::StreamJobsResponse::kOutcomesFieldNumber, outcome.ByteSizeLong());
  const size_t size = header.view().size() + outcome.GetCachedSize();

  std::unique_lock lock(mutex_);
  const bool starts_message = messages_.empty() || messages_.back().size() > kMemoryLimit;
  std::string& message = starts_message ? messages_.emplace_back() : messages_.back();
  const size_t start = message.size();
  message.resize(start + size);
  char* body = std::ranges::copy(header.view(), &message[start]).out;
  std::ignore = outcome.SerializeWithCachedSizesToArray(reinterpret_cast<uint8_t*>(body));
  bytes_ += size;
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
