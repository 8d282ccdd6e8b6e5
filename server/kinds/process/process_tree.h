// Finds and signals everything that some children have started.
#pragma once

#include <sys/types.h>

#include <set>
#include <utility>

namespace cleave {

// Each child leads a session. Its process group alone would miss what `timeout` or a shell with job
// control starts, so the tree is the whole session, with any session that a member's child has
// begun. Only a process that has both left the session and lost its parent gets away.
class ProcessTree {
 public:
  explicit ProcessTree(std::set<pid_t> leaders) : sessions_(std::move(leaders)) {}

  // Returns whether any process was still running. Signal 0 only looks. It reads all of /proc.
  bool Signal(int signal);

  // Sends KILL until nothing is left, or only processes that are stuck in the kernel.
  void Kill();

 private:
  // Remembered, because a parent's death cuts the link by which a session was found.
  std::set<pid_t> sessions_;
};

}  // namespace cleave
