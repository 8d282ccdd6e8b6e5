// Carries the small jobs of any number of threads on one StreamJobs call.
//
// One message is written at a time, and jobs that arrive meanwhile gather in the next: a lone job
// leaves at once, and under load messages fill without anything waiting for a timer. A job's bytes
// are kept until it is answered, to be sent again if the server restarts.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include <grpcpp/alarm.h>
#include <grpcpp/completion_queue.h>
#include <grpcpp/support/async_stream.h>
#include <grpcpp/support/byte_buffer.h>

#include "client/library/connection.h"
#include "client/library/job_encoder.h"

namespace cleave::client {

class JobStream {
 public:
  // Takes over a job whose output was too large for its outcome.
  using Downloader = std::function<void(Result, Promise<Result>)>;

  JobStream(Connection& connection, size_t max_in_flight, Downloader downloader);
  // Waits until every job is answered.
  ~JobStream();

  // For any thread. `input` is at most kMessageBytes.
  Future<Result> Add(const JobSpec& spec, std::string_view input, bool wait);

 private:
  struct Entry {
    Promise<Result> promise;
    // Of its bytes in the parcel. The size is 0 once it is answered.
    uint32_t offset;
    uint32_t size;
    bool ephemeral;
  };

  // One StreamJobsRequest, already encoded.
  struct Parcel {
    bool wait = false;
    std::string wire;
    std::vector<Entry> entries;
    size_t unanswered = 0;
  };

  using Stream = grpc::ClientAsyncReaderWriter<grpc::ByteBuffer, v1::StreamJobsResponse>;

  // These run on `thread_`.
  void Serve();
  grpc::Status Converse(grpc::ClientContext& context, Node& node);
  void Deliver(v1::StreamJobsResponse& response);
  void Resolve(v1::Outcome& outcome, const Promise<Result>& promise);
  void Requeue();
  void FailAll(const std::exception_ptr& error);

  // These need the mutex.
  char* Append(bool wait, size_t size, bool ephemeral, Promise<Result> promise);
  Promise<Result> Answer(Parcel& parcel, Entry& entry);
  void Send();
  void Flush();
  bool ShouldHangUp() const;

  Connection& connection_;
  const size_t max_in_flight_;
  const Downloader downloader_;

  std::mutex mutex_;
  std::condition_variable has_work_;
  std::condition_variable has_room_;
  std::deque<Parcel> unsent_;
  // By the index of their first job in this call.
  std::map<uint64_t, Parcel> sent_;
  uint64_t next_index_ = 0;
  size_t jobs_in_flight_ = 0;
  size_t bytes_in_flight_ = 0;
  // Null unless a call is open for writing.
  Stream* stream_ = nullptr;
  // `writing_` is set, and a tag that points to it is due on `events_`, during a write or an alarm.
  bool writing_ = false;
  grpc::CompletionQueue* events_ = nullptr;
  grpc::Alarm alarm_;
  // Continuations are running, and what they add is sent together when they are done.
  bool delivering_ = false;
  bool closing_ = false;
  // Why the server has put off a job. The call then takes no more, and the next one gets that job.
  std::optional<v1::Refusal> outage_;
  JobEncoder encoder_;
  std::string request_id_;

  std::vector<std::pair<v1::Outcome*, Promise<Result>>> answered_;
  std::thread thread_;
};

}  // namespace cleave::client
