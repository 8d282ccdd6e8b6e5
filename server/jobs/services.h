// What every job of an engine may use, from any thread.
#pragma once

#include <atomic>
#include <filesystem>

#include "server/jobs/inbox.h"
#include "server/jobs/store.h"
#include "server/jobs/timer.h"

namespace cleave {

enum class Phase {
  kServing,
  // No job is accepted, and none leaves the store's backlog.
  kDraining,
  // No job starts.
  kHalting,
};

struct Services {
  Store& store;
  const std::filesystem::path scratch_dir;
  std::atomic<Phase> phase = Phase::kServing;
  Inbox inbox;
  Timer timer;
};

}  // namespace cleave
