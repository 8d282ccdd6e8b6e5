// How a ThreadPoolExecutor is set up.
#pragma once

#include <chrono>
#include <cstddef>
#include <exception>
#include <functional>
#include <limits>
#include <string>

#include "cleave/base/thread.h"
#include "cleave/base/time.h"

namespace cleave {

enum class QueueType {
  kArray,        // First in, first out. Keeps the memory that it has needed.
  kLinked,       // First in, first out. Gives memory back, and may be unbounded.
  kSynchronous,  // Holds nothing: a task is admitted only if a thread can take it.
  kPriority,     // Higher priorities first, ties in order of arrival.
};

// What Execute does with a task for which there is no room.
enum class Rejection {
  kAbort,          // Throws Rejected.
  kDiscard,        // Drops the task.
  kDiscardOldest,  // Drops the oldest or least urgent queued task; throws if there is none.
  kCallerRuns,     // Runs the task on the calling thread.
  kBlock,          // Waits for room; throws after `block_timeout`.
};

inline constexpr size_t kUnbounded = std::numeric_limits<size_t>::max();

struct QueueOptions {
  QueueType type = QueueType::kArray;
  size_t capacity = 10'000;  // Ignored by a synchronous queue.

  friend bool operator==(const QueueOptions&, const QueueOptions&) = default;
};

// None may throw.
struct ExecutorHooks {
  // On the pool's thread, around each task.
  std::function<void()> before_task;
  std::function<void()> after_task;
  // Given what a task without a future throws. If unset the program terminates, as it does when
  // the function of a std::thread throws.
  std::function<void(std::exception_ptr)> on_error;
  // Once, after a shutdown and the last task, before AwaitTermination returns.
  std::function<void()> on_terminated;
};

struct ExecutorOptions {
  std::string name = "pool";
  size_t core_threads = 1;
  size_t max_threads = core_threads;
  // How long a thread above `core_threads` may be idle before it leaves.
  Duration keep_alive = std::chrono::seconds(60);
  bool prestart = false;  // Start the core threads at once, not as tasks arrive.
  QueueOptions queue;
  Rejection rejection = Rejection::kAbort;
  Duration block_timeout = kForever;
  bool core_threads_time_out = false;  // Apply `keep_alive` to every thread.
  size_t stack_size = kDefaultStackSize;
  ThreadFactory thread_factory;
  ExecutorHooks hooks;
};

// Throws std::invalid_argument, naming the pool and the settings that are wrong.
void Validate(const ExecutorOptions& options);

}  // namespace cleave
