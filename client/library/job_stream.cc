#include "client/library/job_stream.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include <grpcpp/generic/generic_stub.h>

#include "client/library/messages.h"
#include "client/library/refusal.h"

namespace cleave::client {
namespace {

// One slow job keeps its whole parcel in memory, and larger messages are no faster.
constexpr size_t kParcelBytes = 64 << 10;
constexpr size_t kMaxBytesInFlight = 64 << 20;

}  // namespace

JobStream::JobStream(Connection& connection, size_t max_in_flight, Downloader downloader)
    : connection_(connection),
      max_in_flight_(std::max<size_t>(max_in_flight, 1)),
      downloader_(std::move(downloader)) {}

JobStream::~JobStream() {
  {
    const std::lock_guard lock(mutex_);
    closing_ = true;
    Flush();
  }
  has_work_.notify_all();
  if (thread_.joinable()) thread_.join();
}

Future<Result> JobStream::Add(const JobSpec& spec, std::string_view input, bool wait) {
  Promise<Result> promise;
  Future<Result> future = promise.future();
  std::unique_lock lock(mutex_);
  if (!thread_.joinable()) thread_ = std::thread([this] { Serve(); });
  // The stream's own thread is the one that makes room.
  has_room_.wait(lock, [&] {
    return (jobs_in_flight_ < max_in_flight_ && bytes_in_flight_ < kMaxBytesInFlight) ||
           std::this_thread::get_id() == thread_.get_id();
  });

  request_id_.clear();
  if (!spec.ephemeral && spec.request_id.empty()) connection_.NewRequestId(request_id_);
  const size_t size = encoder_.Prepare(spec, input, request_id_, wait);
  encoder_.Write(Append(wait, size, spec.ephemeral, std::move(promise)));

  bytes_in_flight_ += size;
  if (jobs_in_flight_++ == 0) has_work_.notify_all();
  Send();
  return future;
}

char* JobStream::Append(bool wait, size_t size, bool ephemeral, Promise<Result> promise) {
  if (unsent_.empty() || unsent_.back().wait != wait ||
      unsent_.back().wire.size() >= kParcelBytes) {
    unsent_.push_back({.wait = wait});
  }
  Parcel& parcel = unsent_.back();
  const size_t offset = parcel.wire.size();
  parcel.wire.resize(offset + size);
  parcel.entries.push_back(
      {std::move(promise), static_cast<uint32_t>(offset), static_cast<uint32_t>(size), ephemeral});
  ++parcel.unanswered;
  return &parcel.wire[offset];
}

Promise<Result> JobStream::Answer(Parcel& parcel, Entry& entry) {
  --parcel.unanswered;
  --jobs_in_flight_;
  bytes_in_flight_ -= std::exchange(entry.size, 0);
  return std::move(entry.promise);
}

// A lone job is written from here. Others leave it to the stream's thread, so that those that
// follow while it wakes share the message.
void JobStream::Send() {
  if (jobs_in_flight_ == 1) return Flush();
  if (stream_ == nullptr || writing_ || delivering_) return;
  writing_ = true;
  alarm_.Set(events_, gpr_inf_past(GPR_CLOCK_MONOTONIC), &writing_);
}

void JobStream::Flush() {
  if (stream_ == nullptr || writing_ || delivering_) return;
  if (!unsent_.empty() && !outage_) {
    const Parcel& parcel = sent_.emplace(next_index_, std::move(unsent_.front())).first->second;
    unsent_.pop_front();
    next_index_ += parcel.entries.size();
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

void JobStream::Serve() {
  while (true) {
    {
      std::unique_lock lock(mutex_);
      has_work_.wait(lock, [&] { return closing_ || !unsent_.empty(); });
      if (unsent_.empty()) return;
    }
    try {
      connection_.Persist(Repeat::kYes, [&](grpc::ClientContext& context, Node& node) {
        grpc::Status status = Converse(context, node);
        if (!status.ok() && !IsOutage(RefusalOf(status))) return status;
        Requeue();
        const std::lock_guard lock(mutex_);
        if (outage_ || !status.ok()) node.Avoid();
        if (unsent_.empty()) return grpc::Status::OK;
        return outage_ ? StatusOf(*outage_) : status;
      });
    } catch (...) {
      FailAll(std::current_exception());
    }
  }
}

grpc::Status JobStream::Converse(grpc::ClientContext& context, Node& node) {
  grpc::CompletionQueue events;
  v1::StreamJobsResponse response;
  const auto stream =
      grpc::TemplatedGenericStub<grpc::ByteBuffer, v1::StreamJobsResponse>(node.channel)
          .PrepareCall(&context, "/cleave.v1.Jobs/StreamJobs", &events);
  std::unique_lock lock(mutex_);
  stream_ = stream.get();
  events_ = &events;
  next_index_ = 0;
  outage_.reset();
  writing_ = true;
  stream->StartCall(&writing_);
  stream->Read(&response, &response);

  void* event = nullptr;
  bool ok = false;
  for (bool reading = true; reading || writing_;) {
    lock.unlock();
    events.Next(&event, &ok);
    if (event == &response && ok) {
      Deliver(response);
      stream->Read(&response, &response);
    }
    lock.lock();
    delivering_ = false;
    if (event == &writing_) writing_ = false;
    if (event == &response) reading = ok;
    if (!ok) stream_ = nullptr;
    if (ShouldHangUp()) context.TryCancel();
    Flush();
  }
  lock.unlock();

  grpc::Status status;
  stream->Finish(&status, &status);
  events.Next(&event, &ok);
  events.Shutdown();
  events.Next(&event, &ok);
  return status;
}

void JobStream::Deliver(v1::StreamJobsResponse& response) {
  {
    const std::lock_guard lock(mutex_);
    delivering_ = true;
    for (v1::Outcome& outcome : *response.mutable_outcomes()) {
      const auto after = sent_.upper_bound(outcome.index());
      if (after == sent_.begin()) continue;
      auto& [first, parcel] = *std::prev(after);
      if (outcome.index() - first >= parcel.entries.size()) continue;
      Entry& entry = parcel.entries[outcome.index() - first];
      if (entry.size == 0) continue;
      if (outcome.has_refusal() && IsOutage(outcome.refusal())) {
        outage_ = outcome.refusal();
        if (!entry.ephemeral) continue;
      }
      answered_.emplace_back(&outcome, Answer(parcel, entry));
      if (parcel.unanswered == 0) sent_.erase(std::prev(after));
    }
  }
  has_room_.notify_all();
  // Oldest last: a thread that waits for them in order then wakes once, to find all of them ready.
  for (auto& [outcome, promise] : std::views::reverse(answered_)) Resolve(*outcome, promise);
  answered_.clear();
}

void JobStream::Resolve(v1::Outcome& outcome, const Promise<Result>& promise) {
  try {
    if (outcome.has_refusal()) {
      promise.SetError(ErrorOf(outcome.refusal()));
    } else if (outcome.output().size() < outcome.output_size()) {
      downloader_(TakeResult(outcome), promise);
    } else {
      promise.SetValue(TakeResult(outcome));
    }
  } catch (...) {
    promise.SetError(std::current_exception());
  }
}

// Puts the jobs of a call that has ended back in line, but for the ephemeral ones: they may have
// run.
void JobStream::Requeue() {
  std::vector<Promise<Result>> lost;
  {
    const std::lock_guard lock(mutex_);
    std::deque<Parcel> later = std::exchange(unsent_, {});
    for (auto& [first, parcel] : std::exchange(sent_, {})) {
      for (Entry& entry : parcel.entries) {
        if (entry.size == 0) continue;
        if (entry.ephemeral) {
          lost.push_back(Answer(parcel, entry));
        } else {
          char* const bytes = Append(parcel.wait, entry.size, false, std::move(entry.promise));
          parcel.wire.copy(bytes, entry.size, entry.offset);
        }
      }
    }
    std::ranges::move(later, std::back_inserter(unsent_));
  }
  has_room_.notify_all();
  for (const Promise<Result>& promise : lost) promise.SetError(connection_.Lost());
}

void JobStream::FailAll(const std::exception_ptr& error) {
  std::unique_lock lock(mutex_);
  std::deque<Parcel> parcels = std::exchange(unsent_, {});
  for (auto& [first, parcel] : std::exchange(sent_, {})) parcels.push_back(std::move(parcel));
  jobs_in_flight_ = bytes_in_flight_ = 0;
  lock.unlock();
  has_room_.notify_all();
  for (const Parcel& parcel : parcels) {
    for (const Entry& entry : parcel.entries) {
      if (entry.size > 0) entry.promise.SetError(error);
    }
  }
}

}  // namespace cleave::client
