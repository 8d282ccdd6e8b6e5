// Carries small jobs on a StreamJobs call, and on the next one if that breaks. A derived class says
// where they come from, which thread carries them, and where their answers go.
//
// One message is written at a time, and jobs that arrive meanwhile gather in the next, so under
// load messages fill without anything waiting for a timer. A job's bytes are kept until it is
// answered, to be sent again if the server restarts.
#pragma once

#include <cstdint>
#include <deque>
#include <exception>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <grpcpp/alarm.h>
#include <grpcpp/completion_queue.h>
#include <grpcpp/support/async_stream.h>
#include <grpcpp/support/byte_buffer.h>

#include "client/library/connection.h"
#include "client/library/job_encoder.h"
#include "client/library/outcome_view.h"

namespace cleave::client {

class JobStream {
 protected:
  // Has an outcome that is not a refusal, or an error.
  struct Answer {
    uint64_t ticket;
    const OutcomeView* outcome;
    std::exception_ptr error;
  };

  JobStream(Connection& connection, size_t max_in_flight);
  ~JobStream() = default;

  // Called by the carrying thread, without the mutex. Jobs that it adds are sent when it returns.
  virtual void Receive(std::span<const Answer> answers) = 0;

  // These are for the one carrying thread, without the mutex.

  // Returns when the server has closed the call and every job is answered. Throws what Receive
  // does, and for a server that cannot be had.
  void Carry();
  void FailAll(const std::exception_ptr& error);

  // These need the mutex.

  bool has_room() const;
  bool has_unsent() const { return !unsent_.empty(); }
  bool closing() const { return closing_; }
  // For the jobs that are added next. Throws InvalidRequest.
  void SetSpec(const JobSpec& spec) { encoder_.SetSpec(spec); }
  // `input` is at most kMessageBytes.
  void Add(std::string_view input, bool wait, uint64_t ticket);
  // For a thread that has added a job and is not the one that carries them.
  void Send();
  // The call is to end once the jobs so far have been sent.
  void Close();

  std::mutex mutex_;

 private:
  struct Entry {
    uint64_t ticket;
    // Of its bytes in the parcel. The size is 0 once it is answered.
    uint32_t offset;
    uint32_t size;
    bool ephemeral;
  };

  // One StreamJobsRequest, already encoded.
  struct Parcel {
    // Takes what has been appended to `wire` since `offset` for a job.
    void Enter(uint64_t ticket, size_t offset, bool ephemeral);

    bool wait = false;
    std::string wire;
    std::vector<Entry> entries;
    size_t unanswered = 0;
  };

  using Stream = grpc::ClientAsyncReaderWriter<grpc::ByteBuffer, grpc::ByteBuffer>;

  // These run on the carrying thread.
  grpc::Status Converse(grpc::ClientContext& context, Node& node);
  void Deliver(grpc::ByteBuffer& response);
  void Requeue();

  // These need the mutex.
  Parcel& OpenParcel(bool wait);
  void Match(const OutcomeView& outcome);
  uint64_t Settle(Parcel& parcel, Entry& entry);
  void Flush();
  bool ShouldHangUp() const;

  Connection& connection_;
  const size_t max_in_flight_;

  std::deque<Parcel> unsent_;
  // By the index of their first job in this call.
  std::map<uint64_t, Parcel> sent_;
  uint64_t next_index_ = 0;
  size_t jobs_in_flight_ = 0;
  size_t bytes_in_flight_ = 0;
  // Whether the last message had several jobs.
  bool crowded_ = false;
  // Null unless a call is open for writing.
  Stream* stream_ = nullptr;
  // `writing_` is set, and a tag that points to it is due on `events_`, during a write or an alarm.
  bool writing_ = false;
  grpc::CompletionQueue* events_ = nullptr;
  grpc::Alarm alarm_;
  // Receive is running.
  bool delivering_ = false;
  bool closing_ = false;
  // Why the server has put off a job. The call then takes no more, and the next one gets that job.
  std::optional<v1::Refusal> outage_;
  JobEncoder encoder_;
  std::string request_id_;

  // The carrying thread's.
  std::vector<OutcomeView> outcomes_;
  std::vector<Answer> answers_;
};

}  // namespace cleave::client
