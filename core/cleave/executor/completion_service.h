// Hands out futures in the order in which they complete. Every method may be called from any
// thread, by many at once. Destroying it neither waits for nor cancels anything.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>

#include "cleave/base/futex.h"
#include "cleave/executor/executor.h"
#include "cleave/future/future.h"

namespace cleave {

template <typename T>
class CompletionService {
 public:
  explicit CompletionService(Executor& executor) : executor_(executor) {}

  // As Executor::Submit. A task that is cancelled or discarded counts as complete.
  template <typename F>
  Future<T> Submit(F fn) {
    Future<T> future = executor_.Submit(std::move(fn));
    Add(future);
    return future;
  }

  // Watches a future that came from elsewhere.
  void Add(const Future<T>& future) {
    shared_->outstanding.fetch_add(1);
    future.OnReady([shared = shared_](const Future<T>& ready) {
      std::unique_lock lock(shared->mutex);
      shared->ready.push_back(ready);
      shared->completions.fetch_add(1);
      const bool awaited = std::exchange(shared->awaited, false);
      lock.unlock();
      if (awaited) FutexWakeAll(&shared->completions);
    });
  }

  // The next future to complete. Nothing if none is outstanding, or `timeout` passes first.
  std::optional<Future<T>> Next(Duration timeout = kForever) {
    const Deadline deadline = DeadlineAfter(timeout);
    Shared& shared = *shared_;
    std::unique_lock lock(shared.mutex);
    while (shared.ready.empty()) {
      if (outstanding() == 0 || Clock::now() >= deadline) return std::nullopt;
      shared.awaited = true;
      const uint32_t seen = shared.completions.load();
      lock.unlock();
      if (!internal::RunPutOffContinuation()) FutexWait(shared.completions, seen, deadline);
      lock.lock();
    }
    Future<T> next = std::move(shared.ready.front());
    shared.ready.pop_front();
    shared.outstanding.fetch_sub(1);
    return next;
  }

  // How many futures Next has still to return.
  size_t outstanding() const { return shared_->outstanding.load(); }

 private:
  struct Shared {
    std::atomic<size_t> outstanding{0};
    std::mutex mutex;
    std::deque<Future<T>> ready;
    std::atomic<uint32_t> completions{0};
    bool awaited = false;
  };

  Executor& executor_;
  const std::shared_ptr<Shared> shared_ = std::make_shared<Shared>();
};

}  // namespace cleave
