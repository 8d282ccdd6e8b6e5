#include "client/library/future_stream.h"

#include <utility>

namespace cleave::client {

FutureStream::~FutureStream() {
  {
    const std::lock_guard lock(mutex_);
    Close();
  }
  has_work_.notify_all();
  if (thread_.joinable()) thread_.join();
}

Future<Result> FutureStream::Start(const JobSpec& spec, std::string_view input, bool wait) {
  Promise<Result> promise;
  Future<Result> future = promise.future();
  std::unique_lock lock(mutex_);
  if (!thread_.joinable()) thread_ = std::thread([this] { Serve(); });
  // The stream's own thread is the one that makes room.
  has_room_.wait(lock,
                 [&] { return has_room() || std::this_thread::get_id() == thread_.get_id(); });
  SetSpec(spec);
  if (!has_unsent()) has_work_.notify_all();
  Add(input, wait, Keep(std::move(promise)));
  Send();
  return future;
}

uint64_t FutureStream::Keep(Promise<Result> promise) {
  if (free_tickets_.empty()) {
    promises_.push_back(std::move(promise));
    return promises_.size() - 1;
  }
  const uint64_t ticket = free_tickets_.back();
  free_tickets_.pop_back();
  promises_[ticket] = std::move(promise);
  return ticket;
}

void FutureStream::Serve() {
  while (true) {
    {
      std::unique_lock lock(mutex_);
      has_work_.wait(lock, [&] { return closing() || has_unsent(); });
      if (!has_unsent()) return;
    }
    if (const std::exception_ptr error = ThrownBy([&] { Carry(); })) FailAll(error);
  }
}

void FutureStream::Receive(std::span<const Answer> answers) {
  {
    const std::lock_guard lock(mutex_);
    for (const Answer& answer : answers) {
      answered_.push_back(std::move(promises_[answer.ticket]));
      free_tickets_.push_back(answer.ticket);
    }
  }
  has_room_.notify_all();
  // Oldest last: a thread that waits for them in order then wakes once, to find all of them ready.
  for (; !answered_.empty(); answered_.pop_back()) {
    Resolve(answers[answered_.size() - 1], answered_.back());
  }
}

void FutureStream::Resolve(const Answer& answer, const Promise<Result>& promise) const try {
  if (answer.error) {
    promise.SetError(answer.error);
  } else if (answer.outcome->lacks_output()) {
    downloader_(answer.outcome->ToResult(), promise);
  } else {
    promise.SetValue(answer.outcome->ToResult());
  }
} catch (...) {
  promise.SetError(std::current_exception());
}

}  // namespace cleave::client
