#include "cleave/forkjoin/asymmetric_fence.h"

#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

namespace cleave::internal {
namespace {

bool Membarrier(int command) { return syscall(SYS_membarrier, command, 0, 0) == 0; }

}  // namespace

AsymmetricFence::AsymmetricFence(bool use_membarrier)
    : use_membarrier_(use_membarrier && Membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED)) {}

void AsymmetricFence::Heavy() {
  if (!use_membarrier_) return;
  membarriers_.fetch_add(1, std::memory_order_relaxed);
  if (!Membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED)) {
    // Only a seccomp filter installed since registration gets here. Going on could run a task
    // twice.
    std::perror("cleave: membarrier was refused; set ForkJoinOptions::use_membarrier to false");
    std::abort();
  }
}

}  // namespace cleave::internal
