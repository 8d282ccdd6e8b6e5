// What a fork leaves behind for a thief. Both types live in the forking function's stack frame,
// which does not return until the fork has been popped or is `done`.
#pragma once

#include <atomic>
#include <exception>

#include "cleave/base/function_ref.h"

namespace cleave {

class Context;

namespace internal {

struct Job;
class Worker;

using Body = FunctionRef<void(Context&)>;

// Tasks that fail together: the two sides of a Join, the children of a Scope, or a whole job.
// A task is cancelled when its group or any group above it is aborted.
struct Group {
  explicit Group(const Group* parent) : parent(parent) {}

  const Group* const parent;
  std::atomic<bool> aborted{false};
  // The first failure other than Cancelled. Written by whoever sets `has_error`, and read once
  // every task of the group has finished.
  std::atomic<bool> has_error{false};
  std::exception_ptr error;
};

struct Frame {
  Body body;
  Group* group;
  Job* job;
  Worker* owner;
  std::atomic<bool> done{false};  // Set by a thief, as the last thing it does to the frame.
};

}  // namespace internal
}  // namespace cleave
