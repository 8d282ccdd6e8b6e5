#include "server/rpc/services/outcome_inbox.h"

#include "server/rpc/services/errors.h"
#include "server/rpc/services/messages.h"

namespace cleave::rpc {
namespace {

// A tag is the job's index, then its weight in Load::unanswered.
constexpr int kWeightBits = 13;
static_assert(1 + kMaxMessageSize / 1024 < 1 << kWeightBits);

}  // namespace

uint64_t OutcomeInbox::Expect(size_t input_size) {
  const uint64_t weight = 1 + input_size / 1024;
  expected_ += weight;
  return next_index_++ << kWeightBits | weight;
}

OutcomeInbox::Load OutcomeInbox::load() const {
  const std::lock_guard lock(mutex_);
  return {.messages = messages_.size(), .bytes = bytes_, .unanswered = expected_ - answered_};
}

std::string OutcomeInbox::TakeMessage() {
  const std::lock_guard lock(mutex_);
  std::string message = std::move(messages_.front());
  messages_.pop_front();
  bytes_ -= message.size();
  return message;
}

void OutcomeInbox::OnRecord(uint64_t tag, const JobRecord& record) {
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
  Append(tag, outcome);
}

void OutcomeInbox::OnRefusal(uint64_t tag, const Refusal& refusal) {
  v1::Outcome outcome;
  Fill(*outcome.mutable_refusal(), RpcError(refusal));
  Append(tag, outcome);
}

void OutcomeInbox::Append(uint64_t tag, v1::Outcome& outcome) {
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
  lock.unlock();
  if (starts_message) Notify();
}

}  // namespace cleave::rpc
