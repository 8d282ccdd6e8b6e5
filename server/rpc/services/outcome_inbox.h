// The outcomes that a StreamJobs call owes its client, encoded as they come and gathered into
// messages. A message costs as much as dozens of small jobs, so one is held while outcomes are
// pouring in, until it is full or they stop. It also fills while the one before is being written.
#pragma once

#include <cstdint>
#include <deque>
#include <mutex>
#include <string>

#include "cleave/base/mutex.h"
#include "cleave/base/timer.h"
#include "cleave/v1/jobs.pb.h"
#include "server/rpc/services/inbox.h"

namespace cleave::rpc {

class OutcomeInbox final : public Inbox {
 public:
  struct Load {
    // Those that may be sent. Every one but the last is larger than kMemoryLimit.
    size_t messages = 0;
    uint64_t bytes = 0;
    // Of the jobs without an outcome: 1 for each, and 1 more for each KiB of its input.
    uint64_t unanswered = 0;
  };

  OutcomeInbox(Call& call, Timer& timer) : Inbox(call), timer_(timer) {}

  // For the loop's thread. The tag of the stream's next job.
  uint64_t Expect(size_t input_size);
  // For the loop's thread, before it submits the jobs that it has tags for.
  void Announce();
  // For the loop's thread.
  Load load() const;
  // The oldest StreamJobsResponse, of which there must be one.
  std::string TakeMessage();

  void OnRecord(uint64_t tag, const JobRecord& record, bool more) override;
  void OnRefusal(uint64_t tag, const Refusal& refusal) override;
  void OnLull() override;

 private:
  bool settled() const override { return load().unanswered == 0; }
  // `write` gives the `size` bytes of the outcome's fields, all but its index.
  void Append(uint64_t tag, size_t size, auto write, bool more);
  void Append(uint64_t tag, const v1::Outcome& outcome, bool more);
  void OnTimer();

  Timer& timer_;

  // For the loop's thread.
  uint64_t next_index_ = 0;
  uint64_t expected_ = 0;

  // Apart from what the loop writes for each job.
  alignas(64) mutable internal::Mutex mutex_;
  std::deque<std::string> messages_;
  uint64_t bytes_ = 0;
  uint64_t answered_ = 0;
  uint64_t announced_ = 0;
  // How many outcomes are held back. While any are, theirs is the only message.
  size_t held_ = 0;
  bool timer_set_ = false;
};

}  // namespace cleave::rpc
