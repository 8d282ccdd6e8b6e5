// A work-stealing pool for divide-and-conquer jobs. Every method may be called from any thread, by
// many at once. The pool must outlive every call of Invoke.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>

#include "cleave/base/thread.h"
#include "cleave/base/time.h"
#include "cleave/forkjoin/context.h"
#include "cleave/forkjoin/join.h"

namespace cleave {
namespace internal {

class Scheduler;

}  // namespace internal

inline constexpr size_t kMaxParallelism = 4096;

struct ForkJoinOptions {
  std::string name = "pool";
  // How many threads may be busy, callers of Invoke included. 0 means UsableCpus().
  size_t parallelism = 0;
  size_t stack_size = kDefaultStackSize;
  ThreadFactory thread_factory;
  // How many threads may be added to stand in for tasks inside Blocking.
  size_t max_spare_threads = 256;
  // Told the number of blocked tasks, up to max_spare_threads, when it changes. Must not throw.
  std::function<void(size_t)> on_blocking;
  // If false, or if the kernel has no membarrier(2), each recorded fork runs two fences instead.
  // ThreadSanitizer does not model that call.
  bool use_membarrier = !internal::kThreadSanitizer;
};

struct ForkJoinStats {
  size_t parallelism = 0;
  // These three describe the pool's own threads, not callers of Invoke.
  size_t threads = 0;
  size_t active_threads = 0;
  Duration busy_time{};
  uint64_t steals = 0;
  uint64_t wakeups = 0;
  uint64_t membarriers = 0;
};

class ForkJoinPool {
 public:
  // Throws std::invalid_argument, or std::system_error if a thread cannot be started.
  explicit ForkJoinPool(ForkJoinOptions options = {});
  ~ForkJoinPool();

  // Runs `fn(context)` on the calling thread, at once, and returns its result. The pool's threads
  // steal its forks while fewer than `parallelism` threads are busy. After a stop request,
  // ThrowIfCancelled throws Cancelled, and so does Join once the current run of tiny forks is over.
  template <typename F>
  TaskResult<F> Invoke(F&& fn, const std::stop_token& stop = {}) {
    std::optional<internal::StoredResult<F, Context&>> result;
    Run([&](Context& context) { result.emplace(internal::CallStored(fn, context)); }, stop);
    return static_cast<TaskResult<F>>(std::move(*result));
  }

  // Threads in excess of a lower value finish the task that they stole, then sleep. Throws like the
  // constructor, leaving the parallelism as it was.
  void SetParallelism(size_t parallelism);

  // Takes no lock.
  ForkJoinStats Stats() const;

 private:
  void Run(FunctionRef<void(Context&)> body, const std::stop_token& stop);

  std::unique_ptr<internal::Scheduler> scheduler_;
};

// A pool for the whole process, made on first use and never destroyed. Its parallelism is the
// environment's CLEAVE_PARALLELISM, or else UsableCpus(). Throws std::invalid_argument if the
// variable holds anything but a valid parallelism.
ForkJoinPool& CommonPool();

}  // namespace cleave
