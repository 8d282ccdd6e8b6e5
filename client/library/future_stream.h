// The stream that the futures of all threads share. It has a thread of its own.
#pragma once

#include <condition_variable>
#include <functional>
#include <thread>
#include <vector>

#include "client/library/job_stream.h"

namespace cleave::client {

class FutureStream final : private JobStream {
 public:
  // Takes over a job whose output was too large for its outcome.
  using Downloader = std::function<void(Result, Promise<Result>)>;

  FutureStream(Connection& connection, size_t max_in_flight, Downloader downloader)
      : JobStream(connection, max_in_flight), downloader_(std::move(downloader)) {}
  // Waits until every job is answered.
  ~FutureStream();

  // For any thread. `input` is at most kMessageBytes.
  Future<Result> Start(const JobSpec& spec, std::string_view input, bool wait);

 private:
  // These run on `thread_`.
  void Serve();
  void Receive(std::span<const Answer> answers) override;
  void Resolve(const Answer& answer, const Promise<Result>& promise) const;

  // Needs the mutex. Returns the ticket.
  uint64_t Keep(Promise<Result> promise);

  const Downloader downloader_;

  std::condition_variable has_work_;
  std::condition_variable has_room_;
  // By ticket.
  std::vector<Promise<Result>> promises_;
  std::vector<uint64_t> free_tickets_;

  std::vector<Promise<Result>> answered_;
  std::thread thread_;
};

}  // namespace cleave::client
