// Makes sure that no child outlives the daemon, however the daemon ends.
#pragma once

#include <atomic>

#include "server/kinds/process/process_tree.h"

namespace cleave {

// Forks the guardian, a small process that waits for this one to end and then kills every ward's
// tree. Call it once, before starting a thread or changing how signals are handled.
//
// PID 1 instead stays behind to reap orphans, pass on signals and exit as the daemon does, and
// the call returns in a child. The kernel ends the other processes when PID 1 exits.
void StartGuardian();

// A place in the table of children that the guardian reads. It costs no system call.
class Ward {
 public:
  Ward();
  Ward(const Ward&) = delete;
  Ward& operator=(const Ward&) = delete;
  ~Ward() { slot_->store(0); }

  // Safe between vfork and exec.
  void Set(ProcessTree::Mark mark) const { slot_->store(mark); }
  ProcessTree::Mark mark() const { return slot_->load(); }

 private:
  std::atomic<ProcessTree::Mark>* slot_;
};

}  // namespace cleave
