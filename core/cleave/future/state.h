// What a promise and its futures share. Callable from any thread.
#pragma once

#include <atomic>
#include <cstddef>
#include <exception>
#include <optional>
#include <stop_token>
#include <vector>

#include "cleave/base/futex.h"
#include "cleave/base/mutex.h"
#include "cleave/base/result.h"
#include "cleave/base/time.h"
#include "cleave/executor/task.h"

namespace cleave::internal {

// Deeply nested continuations are put off, and what a thread is about to wait for may depend on one
// that it has put off itself. Runs the next, or returns false if there is none.
bool RunPutOffContinuation();

class FutureCore {
 public:
  // True for one caller only, which must then call Publish.
  bool Claim() { return !claimed_.exchange(true, std::memory_order_relaxed); }
  bool claimed() const { return claimed_.load(std::memory_order_relaxed); }
  // Makes the result visible and runs the continuations. `error` is null for a value.
  void Publish(std::exception_ptr error);

  // These two return false, and do nothing, if the result was already claimed.
  bool Fail(std::exception_ptr error);
  // Also asks the producer to stop.
  bool Abandon(std::exception_ptr error);

  bool IsReady() const { return ready_.IsSet(); }
  bool Wait(Deadline deadline) const;
  // Runs `continuation` once: now if the result is ready, else on the thread that publishes it.
  void OnReady(Task continuation);

  // Only once ready.
  const std::exception_ptr& error() const { return error_; }

  std::stop_source stop();

  void AddPromise() { promises_.fetch_add(1, std::memory_order_relaxed); }
  // The last one to go leaves BrokenPromise, so every continuation is run and freed in the end.
  void DropPromise();

 private:
  std::atomic<bool> claimed_{false};
  std::atomic<size_t> promises_{1};
  Event ready_;
  std::exception_ptr error_;

  Mutex mutex_;
  std::vector<Task> continuations_;
  std::stop_source stop_{std::nostopstate};  // Most futures never need one.
};

template <typename T>
struct FutureState : FutureCore {
  std::optional<Stored<T>> value;
};

}  // namespace cleave::internal
