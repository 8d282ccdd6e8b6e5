// What every job of an engine may use, from any thread.
#pragma once

#include <atomic>
#include <filesystem>

#include "cleave/base/timer.h"
#include "cleave/executor/thread_pool_executor.h"
#include "server/jobs/inbox.h"
#include "server/jobs/output_throttle.h"
#include "server/jobs/store.h"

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
  // Whether other nodes may use the store, and how many do, with this one.
  const bool shared = store.writer().sharing() != nullptr;
  std::atomic<size_t> nodes = 1;
  std::atomic<Phase> phase = Phase::kServing;
  Inbox inbox;
  OutputThrottle throttle;
  Timer timer{"timer"};
  // For what waits on the store but may hold up neither the clerk nor a pool.
  ThreadPoolExecutor errands{{.name = "errand", .core_threads = 0, .max_threads = 4}};
};

}  // namespace cleave
