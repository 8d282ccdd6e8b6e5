// The usual shapes of pool. For anything else, construct one from its options.
#pragma once

#include <cstddef>
#include <memory>

#include "cleave/executor/thread_pool_executor.h"
#include "cleave/executor/work_stealing_executor.h"

namespace cleave {

// `threads` threads behind an unbounded queue.
inline std::unique_ptr<ThreadPoolExecutor> MakeFixedThreadPool(size_t threads) {
  return std::make_unique<ThreadPoolExecutor>(ExecutorOptions{
      .name = "fixed", .core_threads = threads, .queue = {QueueType::kLinked, kUnbounded}});
}

// Runs tasks one at a time, in order. It is a plain Executor so that nobody can resize it.
inline std::unique_ptr<Executor> MakeSingleThreadExecutor() { return MakeFixedThreadPool(1); }

// A thread for every task that finds none idle. Each leaves after an idle minute.
inline std::unique_ptr<ThreadPoolExecutor> MakeCachedThreadPool() {
  return std::make_unique<ThreadPoolExecutor>(ExecutorOptions{.name = "cached",
                                                              .core_threads = 0,
                                                              .max_threads = kUnbounded,
                                                              .queue = {QueueType::kSynchronous}});
}

// 0 threads means UsableCpus().
inline std::unique_ptr<WorkStealingExecutor> MakeWorkStealingPool(size_t threads = 0) {
  return std::make_unique<WorkStealingExecutor>(WorkStealingOptions{.threads = threads});
}

}  // namespace cleave
