// Turns what a batch's items produce into runs in its outbox. For any thread.
#pragma once

#include <cstdint>
#include <mutex>
#include <string>

#include "server/jobs/item_feed.h"
#include "server/jobs/job.h"

namespace cleave {

class BatchResults {
 public:
  explicit BatchResults(Job& job) : job_(job) {}

  // Blocks. Has `feed` skip the items that an earlier attempt finished, and those that succeeded in
  // the batch that this one retries, whose results it copies.
  void Recover(ItemFeed& feed);

  // May block. A failed item stops a batch that fails fast.
  void Record(const Item& item, const Outcome& outcome);

  // May block. Takes readable results that another node produced.
  void Adopt(ItemRun run);

  // Whether so much waits for the disk, or for a slow client, that no more should be made.
  bool backed_up() const;
  // How the batch ends if no more items run.
  Outcome Verdict() const;

 private:
  void Send(ItemRun run);
  void NoteFailure(uint64_t index, std::string_view error);

  Job& job_;

  mutable std::mutex mutex_;
  uint64_t first_failed_ = UINT64_MAX;
  std::string first_error_;
};

}  // namespace cleave
