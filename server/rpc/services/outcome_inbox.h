// The outcomes that a StreamJobs call owes its client, encoded as they come and gathered into
// messages. While a write is under way the next message fills, so none waits for more.
#pragma once

#include <cstdint>
#include <deque>
#include <mutex>
#include <string>

#include "cleave/v1/jobs.pb.h"
#include "server/rpc/services/inbox.h"

namespace cleave::rpc {

class OutcomeInbox final : public Inbox {
 public:
  struct Load {
    // Every message but the last is larger than kMemoryLimit.
    size_t messages = 0;
    uint64_t bytes = 0;
    // Of the jobs without an outcome: 1 for each, and 1 more for each KiB of its input.
    uint64_t unanswered = 0;
  };

  using Inbox::Inbox;

  // For the loop's thread. The tag of the stream's next job.
  uint64_t Expect(size_t input_size);
  // For the loop's thread.
  Load load() const;
  // The oldest StreamJobsResponse, of which there must be one.
  std::string TakeMessage();

  void OnRecord(uint64_t tag, const JobRecord& record) override;
  void OnRefusal(uint64_t tag, const Refusal& refusal) override;

 private:
  bool settled() const override { return load().unanswered == 0; }
  void Append(uint64_t tag, v1::Outcome& outcome);

  // For the loop's thread.
  uint64_t next_index_ = 0;
  uint64_t expected_ = 0;

  // Apart from what the loop writes for each job.
  alignas(64) mutable std::mutex mutex_;
  std::deque<std::string> messages_;
  uint64_t bytes_ = 0;
  uint64_t answered_ = 0;
};

}  // namespace cleave::rpc
