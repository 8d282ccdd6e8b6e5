// Sending a job's changes and results as a stream.
#pragma once

#include <cstdint>
#include <string>

#include "server/rpc/services/handlers.h"
#include "server/rpc/services/inbox.h"

namespace cleave::rpc {

// A reader's place in a batch's results, which may be inside a run.
struct ItemPlace {
  ItemCursor cursor;
  // Items of the cursor's next run that the reader has had.
  uint64_t skip = 0;
};

// Where a ReadItems call starts.
ItemPlace StartOf(const v1::ReadItemsRequest& request, JobId id);

v1::JobEvent JobEventOf(const JobRecord& job);

// Sends the job's output from `offset`, as messages that hold only the bytes field `field`. Takes
// over the output's file, if `job` has one.
Async SendOutput(Call& call, Engine& engine, JobRecord& job, uint64_t offset, int field);

// Follows a job of which `job` is the latest news: its changes, a batch's results from `place` or a
// single job's output, and the final job.
Async SendEvents(Call& call, Backend& backend, JobInbox& inbox, JobRecord& job, ItemPlace place);

}  // namespace cleave::rpc
