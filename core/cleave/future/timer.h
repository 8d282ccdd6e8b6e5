// Time-outs of futures, served by one thread for the whole process, which starts on first use.
#pragma once

#include <memory>

#include "cleave/base/time.h"
#include "cleave/future/state.h"

namespace cleave::internal {

// Abandons `future` with TimedOut at `deadline`. Forgets it as soon as it is ready.
void ExpireAt(const std::shared_ptr<FutureCore>& future, Deadline deadline);

}  // namespace cleave::internal
