// What becomes of a worker's reply, down to the last task that it splits into.
#pragma once

#include "cleave/kind.h"
#include "server/kinds/process/warm_workers.h"

namespace cleave {

// Writes a result, throws an error, or runs a split across the pool and writes its merged output.
// `reply` answers the work's own input. For a split, the caller must hold no worker.
void FollowReply(Work& work, const WorkerReply& reply, WarmWorkers& workers);

}  // namespace cleave
