// Finds and signals everything that some children have started.
#pragma once

#include <sys/resource.h>
#include <sys/types.h>

#include <cstdint>
#include <set>

namespace cleave {

// Each child leads a session. Its process group alone would miss what `timeout` or a shell with job
// control starts, so the tree is the whole session, with any session that a member's child has
// begun. A process that has both left the session and lost its parent is known by a mark that it
// inherits.
class ProcessTree {
 public:
  // Never 0, and never used again for another tree.
  using Mark = uint64_t;
  // What every ordinary process has. It stands for no tree.
  static constexpr Mark kUnmarked = RLIM_INFINITY;

  // Makes the calling process a leader. Safe between vfork and exec.
  static Mark Begin();

  explicit ProcessTree(std::set<Mark> marks);

  // Returns whether any process was still running. Signal 0 only looks. It reads all of /proc.
  bool Signal(int signal);

  // Sends KILL until nothing is left, or only processes that are stuck in the kernel.
  void Kill();

 private:
  std::set<Mark> marks_;
  // Remembered, because a parent's death cuts the link by which a session was found.
  std::set<pid_t> sessions_;
};

}  // namespace cleave
