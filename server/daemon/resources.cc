#include "server/daemon/resources.h"

#include <malloc.h>
#include <sys/resource.h>

#include <algorithm>

#include "cleave/base/cpus.h"

namespace cleave {

void RaiseDescriptorLimit() {
  // Commands inherit the limit, and some close every descriptor below it, one at a time.
  constexpr rlim_t kEnough = 65536;
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = std::clamp(kEnough, limit.rlim_cur, limit.rlim_max);
  setrlimit(RLIMIT_NOFILE, &limit);
}

void TuneHeap() {
  // Left alone, glibc raises both with the largest block freed so far, and then keeps up to 64 MiB
  // at the top of each thread's arena, where malloc_trim does not reach.
  constexpr int kLargeBlock = 4 << 20;
  mallopt(M_MMAP_THRESHOLD, kLargeBlock);
  mallopt(M_TRIM_THRESHOLD, kLargeBlock);
  // The default is eight arenas for each CPU of the host, whatever a container's quota.
  mallopt(M_ARENA_MAX, static_cast<int>(2 * UsableCpus()));
}

void HeapTrimmer::Trim() {
  constexpr std::clock_t kSomeWork = CLOCKS_PER_SEC / 200;
  if (std::clock() - cpu_at_last_trim_ < kSomeWork) return;
  malloc_trim(0);
  cpu_at_last_trim_ = std::clock();
}

}  // namespace cleave
