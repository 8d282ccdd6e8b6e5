// Finds and signals everything that some children have started.
#pragma once

#include <sys/types.h>

#include <set>
#include <utility>

namespace cleave {

// Each child leads a session. Its process group alone would miss what `timeout` or a shell with job
// control starts, so the tree is the whole session, with any session that a member's child has
// begun. A process that has both left the session and lost its parent is known by a mark that it
// inherits.
class ProcessTree {
 public:
  // Makes the calling process a leader. Safe between vfork and exec.
  static void Begin();

  explicit ProcessTree(std::set<pid_t> leaders)
      : leaders_(std::move(leaders)), sessions_(leaders_) {}

  // Returns whether any process was still running. Signal 0 only looks. It reads all of /proc.
  bool Signal(int signal);

  // Sends KILL until nothing is left, or only processes that are stuck in the kernel.
  void Kill();

 private:
  const std::set<pid_t> leaders_;
  // Remembered, because a parent's death cuts the link by which a session was found.
  std::set<pid_t> sessions_;
};

}  // namespace cleave
