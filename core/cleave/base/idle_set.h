// Threads that are out of work and can all take the same tasks, such as a pool's free workers or
// one job's joiners. Each is either searching or asleep. Callable from any thread.
#pragma once

#include <atomic>
#include <mutex>

#include "cleave/base/function_ref.h"
#include "cleave/base/futex.h"

namespace cleave::internal {

struct Sleeper {
  Parker parker;
  std::atomic<bool> asleep{false};  // Whether it is in a set's list. Written under that set's lock.
  Sleeper* next = nullptr;
};

class IdleSet {
 public:
  bool HasSearcher() const { return searching_.load() > 0; }
  bool HasSleeper() const { return sleepers_.load() != nullptr; }

  void StartSearching() { searching_.fetch_add(1); }
  // True for the last searcher.
  bool StopSearching() { return searching_.fetch_sub(1) == 1; }

  // Turns a searcher into a sleeper.
  void LieDown(Sleeper& sleeper) {
    const std::lock_guard lock(mutex_);
    sleeper.asleep.store(true);
    sleeper.next = sleepers_.load();
    sleepers_.store(&sleeper);
    searching_.fetch_sub(1);
  }

  // Turns `sleeper` into a searcher, unless WakeOne already has.
  void GetUp(Sleeper& sleeper) {
    const std::lock_guard lock(mutex_);
    if (sleeper.asleep.load()) Rouse(sleeper);
  }

  // Turns the latest sleeper, whose cache is warmest, into a searcher, calling `prepare` first.
  // False if there is none.
  bool WakeOne(FunctionRef<void()> prepare) {
    std::unique_lock lock(mutex_);
    Sleeper* const sleeper = sleepers_.load();
    if (sleeper == nullptr) return false;
    prepare();
    Rouse(*sleeper);
    lock.unlock();
    sleeper->parker.Unpark();
    return true;
  }

 private:
  void Rouse(Sleeper& sleeper) {
    searching_.fetch_add(1);
    if (Sleeper* before = sleepers_.load(); before == &sleeper) {
      sleepers_.store(sleeper.next);
    } else {
      while (before->next != &sleeper) before = before->next;
      before->next = sleeper.next;
    }
    sleeper.asleep.store(false);
  }

  std::atomic<int> searching_{0};
  std::mutex mutex_;
  std::atomic<Sleeper*> sleepers_{nullptr};  // Written under mutex_.
};

}  // namespace cleave::internal
