#include "client/library/job_stream.h"

#include <algorithm>
#include <memory>
#include <utility>

#include <grpcpp/generic/generic_stub.h>

#include "cleave/base/scope_exit.h"
#include "client/library/events.h"
#include "client/library/refusal.h"

namespace cleave::client {
namespace {

// One slow job keeps its whole parcel in memory, and larger messages are no faster.
constexpr size_t kParcelBytes = 64 << 10;
constexpr size_t kMaxBytesInFlight = 64 << 20;

}  // namespace

JobStream::JobStream(Connection& connection, size_t max_in_flight)
    : connection_(connection), max_in_flight_(std::max<size_t>(max_in_flight, 1)) {}

bool JobStream::has_room() const {
  return jobs_in_flight_ < max_in_flight_ && bytes_in_flight_ < kMaxBytesInFlight;
}

void JobStream::Add(std::string_view input, bool wait, uint64_t ticket) {
  const JobSpec& spec = encoder_.spec();
  request_id_.clear();
  if (!spec.ephemeral && spec.request_id.empty()) connection_.NewRequestId(request_id_);
  Parcel& parcel = OpenParcel(wait);
  const size_t offset = parcel.wire.size();
  encoder_.Append(input, request_id_, parcel.wire);
  parcel.Enter(ticket, offset, spec.ephemeral);
  ++jobs_in_flight_;
  bytes_in_flight_ += parcel.entries.back().size;
}

JobStream::Parcel& JobStream::OpenParcel(bool wait) {
  if (unsent_.empty() || unsent_.back().wait != wait ||
      unsent_.back().wire.size() >= kParcelBytes) {
    unsent_.push_back({.wait = wait, .wire = JobEncoder::Start(wait)});
  }
  return unsent_.back();
}

void JobStream::Parcel::Enter(uint64_t ticket, size_t offset, bool ephemeral) {
  entries.push_back({ticket, static_cast<uint32_t>(offset),
                     static_cast<uint32_t>(wire.size() - offset), ephemeral});
  ++unanswered;
}

// Returns the ticket.
uint64_t JobStream::Settle(Parcel& parcel, Entry& entry) {
  --parcel.unanswered;
  --jobs_in_flight_;
  bytes_in_flight_ -= std::exchange(entry.size, 0);
  return entry.ticket;
}

// A lone job is written from here, unless it is likely to be the first of many. Others leave it to
// the carrying thread, so that those that follow while it wakes share the message.
void JobStream::Send() {
  if (jobs_in_flight_ == 1 && !crowded_) return Flush();
  if (stream_ == nullptr || writing_ || delivering_) return;
  writing_ = true;
  alarm_.Set(events_, gpr_inf_past(GPR_CLOCK_MONOTONIC), &writing_);
}

void JobStream::Close() {
  closing_ = true;
  Flush();
}

void JobStream::Flush() {
  if (stream_ == nullptr || writing_ || delivering_) return;
  if (!unsent_.empty() && !outage_) {
    const Parcel& parcel = sent_.emplace(next_index_, std::move(unsent_.front())).first->second;
    unsent_.pop_front();
    next_index_ += parcel.entries.size();
    crowded_ = parcel.entries.size() > 1;
    const grpc::Slice bytes(parcel.wire);
    writing_ = true;
    stream_->Write(grpc::ByteBuffer(&bytes, 1), &writing_);
  } else if (closing_ || outage_) {
    writing_ = true;
    std::exchange(stream_, nullptr)->WritesDone(&writing_);
  }
}

// Hanging up would end ephemeral jobs. And a lone server that is shutting down is heard out, since
// nobody else can report the jobs that it finishes.
bool JobStream::ShouldHangUp() const {
  if (!outage_ || (outage_->reason() == "SHUTTING_DOWN" && !connection_.has_stand_ins()))
    return false;
  return std::ranges::none_of(sent_, [](const auto& sent) {
    return std::ranges::any_of(
        sent.second.entries, [](const Entry& entry) { return entry.size > 0 && entry.ephemeral; });
  });
}

void JobStream::Carry() {
  connection_.Persist(Repeat::kYes, [&](grpc::ClientContext& context, Node& node) {
    grpc::Status status = Converse(context, node);
    if (!status.ok() && !IsOutage(RefusalOf(status))) return status;
    Requeue();
    const std::lock_guard lock(mutex_);
    if (outage_ || !status.ok()) node.Avoid();
    if (unsent_.empty()) return grpc::Status::OK;
    return outage_ ? StatusOf(*outage_) : status;
  });
}

grpc::Status JobStream::Converse(grpc::ClientContext& context, Node& node) {
  grpc::ByteBuffer response;
  std::unique_ptr<Stream> stream;
  Events events;
  stream = grpc::GenericStub(node.channel)
               .PrepareCall(&context, "/cleave.v1.Jobs/StreamJobs", events.queue());
  // After an exception, the call is still open.
  const ScopeExit hang_up([&] {
    const std::lock_guard lock(mutex_);
    stream_ = nullptr;
    context.TryCancel();
  });
  std::unique_lock lock(mutex_);
  stream_ = stream.get();
  events_ = events.queue();
  next_index_ = 0;
  outage_.reset();
  writing_ = true;
  stream->StartCall(&writing_);
  stream->Read(&response, &response);

  for (bool reading = true; reading || writing_;) {
    // Only a crowd of jobs is worth the CPU that polling takes from the program.
    const bool hurried = crowded_;
    lock.unlock();
    const auto [event, ok] =
        hurried ? events.NextSoon(internal::kShortWaitForCrowd) : events.Next();
    const bool received = event == &response && ok;
    if (received) Deliver(response);
    lock.lock();
    delivering_ = false;
    if (event == &writing_) writing_ = false;
    if (event == &response) reading = ok;
    if (!ok) stream_ = nullptr;
    if (ShouldHangUp()) context.TryCancel();
    Flush();
    if (!received) continue;
    // Last, because gRPC sends a window update for it, which the next jobs need not wait for.
    lock.unlock();
    stream->Read(&response, &response);
    lock.lock();
  }
  lock.unlock();

  grpc::Status status;
  stream->Finish(&status, &status);
  events.Next();
  return status;
}

void JobStream::Deliver(grpc::ByteBuffer& response) {
  grpc::Slice bytes;
  if (!response.DumpToSingleSlice(&bytes).ok()) throw Error("cannot read the server's message");
  response.Clear();
  ReadOutcomes({reinterpret_cast<const char*>(bytes.begin()), bytes.size()}, outcomes_);
  {
    const std::lock_guard lock(mutex_);
    delivering_ = true;
    for (const OutcomeView& outcome : outcomes_) Match(outcome);
  }
  Receive(answers_);
  answers_.clear();
}

void JobStream::Match(const OutcomeView& outcome) {
  const auto after = sent_.upper_bound(outcome.index);
  if (after == sent_.begin()) return;
  const auto found = std::prev(after);
  auto& [first, parcel] = *found;
  if (outcome.index - first >= parcel.entries.size()) return;
  Entry& entry = parcel.entries[outcome.index - first];
  if (entry.size == 0) return;
  std::exception_ptr error;
  if (!outcome.refusal.empty()) {
    const v1::Refusal refusal = outcome.ToRefusal();
    if (IsOutage(refusal)) outage_ = refusal;
    if (IsOutage(refusal) && !entry.ephemeral) return;
    error = ErrorOf(refusal);
  }
  answers_.push_back({Settle(parcel, entry), &outcome, std::move(error)});
  if (parcel.unanswered == 0) sent_.erase(found);
}

// Puts the jobs of a call that has ended back in line, but for the ephemeral ones: they may have
// run.
void JobStream::Requeue() {
  std::vector<Answer> lost;
  {
    const std::lock_guard lock(mutex_);
    std::deque<Parcel> later = std::exchange(unsent_, {});
    for (auto& [first, parcel] : std::exchange(sent_, {})) {
      for (Entry& entry : parcel.entries) {
        if (entry.size == 0) continue;
        if (entry.ephemeral) {
          lost.push_back({Settle(parcel, entry), nullptr, make_exception_ptr(connection_.Lost())});
          continue;
        }
        Parcel& next = OpenParcel(parcel.wait);
        const size_t offset = next.wire.size();
        next.wire.append(parcel.wire, entry.offset, entry.size);
        next.Enter(entry.ticket, offset, /*ephemeral=*/false);
      }
    }
    std::ranges::move(later, std::back_inserter(unsent_));
  }
  Receive(lost);
}

void JobStream::FailAll(const std::exception_ptr& error) {
  // A message that turned out to be damaged leaves some.
  std::vector<Answer> failed = std::exchange(answers_, {});
  {
    const std::lock_guard lock(mutex_);
    for (auto& [first, parcel] : std::exchange(sent_, {})) unsent_.push_back(std::move(parcel));
    for (Parcel& parcel : std::exchange(unsent_, {})) {
      for (Entry& entry : parcel.entries) {
        if (entry.size > 0) failed.push_back({Settle(parcel, entry)});
      }
    }
  }
  for (Answer& answer : failed) answer.error = error;
  Receive(failed);
}

}  // namespace cleave::client
