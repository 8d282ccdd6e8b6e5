#pragma once

#include <pthread.h>

#include <csignal>

namespace cleave {

// Blocks every signal in this thread for a scope, so that a child starts with them blocked.
class BlockedSignals {
 public:
  static sigset_t All() {
    sigset_t all;
    sigfillset(&all);
    return all;
  }

  BlockedSignals() {
    const sigset_t all = All();
    pthread_sigmask(SIG_SETMASK, &all, &previous_);
  }
  BlockedSignals(const BlockedSignals&) = delete;
  BlockedSignals& operator=(const BlockedSignals&) = delete;
  ~BlockedSignals() { pthread_sigmask(SIG_SETMASK, &previous_, nullptr); }

 private:
  sigset_t previous_;
};

}  // namespace cleave
