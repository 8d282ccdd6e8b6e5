// The threads of a ThreadPoolExecutor, from start to retirement.
//
// A thread is running a task, searching for one, or asleep. A submitter wakes a sleeper only if
// nobody is searching, and the last searcher to stop, for whatever reason, looks at the queue and
// wakes the next. Both do so under the mutex, so either the submitter sees that the searcher has
// stopped or the searcher sees the task. tests/core/models/crew.pml checks this exhaustively.
//
// Waking a thread costs as much as dozens of tiny tasks. So a searcher that finds the others
// keeping up with such tasks becomes the watcher, and while there is one, nobody is woken to help a
// thread that is awake. It sleeps only briefly, and then searches again unless tasks still flow
// faster than they pile up. A task behind a slow one is thus delayed by at most two such sleeps,
// and the argument above holds from there. A thread that has run a burst of such tasks may become
// the watcher too.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <list>
#include <mutex>
#include <vector>

#include "cleave/base/busy_clock.h"
#include "cleave/base/cpus.h"
#include "cleave/base/futex.h"
#include "cleave/base/hardware.h"
#include "cleave/base/mutex.h"
#include "cleave/base/thread.h"
#include "cleave/executor/options.h"
#include "cleave/executor/work_queue.h"

namespace cleave::internal {

// A wake-up that is delivered when this is destroyed. Declared before a lock, it spares the woken
// thread from running straight into that lock.
class Wakeup {
 public:
  Wakeup() = default;
  Wakeup(const Wakeup&) = delete;
  Wakeup& operator=(const Wakeup&) = delete;
  ~Wakeup() {
    if (word_ != nullptr) FutexWakeAll(word_);
  }

 private:
  friend class Crew;
  const std::atomic<uint32_t>* word_ = nullptr;
};

class Crew {
 public:
  Crew(const ExecutorOptions& options, WorkQueue& queue) : options_(options), queue_(queue) {}

  // The pool's mutex. It guards the crew, the options and the queue's tail.
  Mutex& mutex() { return mutex_; }

  // For any thread.

  size_t size() const { return size_.load(std::memory_order_relaxed); }
  // Whether there are more threads than `max_threads`.
  bool oversized() const { return oversized_.load(std::memory_order_relaxed); }
  const Event& terminated() const { return terminated_; }

  // For the holder of the mutex.

  bool closed() const { return closed_; }
  // How many threads may take work.
  size_t available() const { return paused_ ? 0 : std::min(size(), options_.max_threads); }
  // Whether a thread may be added without passing `limit`.
  bool MayGrowTo(size_t limit) const { return size() < limit && !paused_ && !terminating_; }
  bool paused() const { return paused_; }
  void SetPaused(bool paused);
  Duration BusyTime() const;

  // Starts a thread, which runs `first` if that is not empty. Throws what the thread factory does,
  // leaving `first` as it was.
  void Start(Task& first);
  // The same, but returns false instead of throwing.
  bool TryStart(Task& first);

  // Call after queueing a task.
  void Notify(Wakeup& wakeup) {
    if (sleepers_.empty() || searching_.load() != 0) return;
    if (watcher_ != nullptr && sleepers_.size() < size()) return;
    wakeup.word_ = RouseLatest();
  }

  // Call before queueing many at once.
  void NoteBurst() { had_burst_.store(true, std::memory_order_relaxed); }

  // Call after changing the options or ending a pause.
  void Adjust();
  // From now on, threads leave when the queue is empty. May release `lock`.
  void Close(std::unique_lock<Mutex>& lock);

 private:
  struct Hand {
    Task first;
    std::atomic<uint32_t> asleep{0};  // Whether it is in `sleepers_`. Written under the mutex.
    BusyClock busy;  // Runs through a whole run of tasks, which then need not touch it.
    Thread thread;
  };
  using Hands = std::list<Hand>;

  void Main(Hands::iterator self);
  Task AwaitTask(Hands::iterator self, Deadline idle_since, Duration spin_time, bool after_burst);
  // Sets `needless` if it gives up because others keep up.
  Task Search(Duration spin_time, bool& needless);
  bool OthersKeepUp() const;
  void StopSearching();

  // These need the mutex; those that are given the lock release it.
  const std::atomic<uint32_t>* RouseLatest();
  void Resize(size_t size);
  Deadline LeavingTime(Deadline idle_since) const;
  // Returns whether the thread was woken, rather than timed out.
  bool Sleep(Hand& hand, Deadline until, std::unique_lock<Mutex>& lock);
  void Watch(Hand& hand, std::unique_lock<Mutex>& lock);
  void Retire(Hands::iterator self, std::unique_lock<Mutex>& lock);
  void TerminateIfDone(std::unique_lock<Mutex>& lock);

  const ExecutorOptions& options_;
  WorkQueue& queue_;
  // The submitters need CPUs too.
  const size_t enough_for_quick_tasks_ = UsableCpus() / 2;
  std::atomic<size_t> size_{0};
  std::atomic<bool> oversized_{false};
  std::atomic<bool> had_burst_{false};  // A hint.
  Event terminated_;

  alignas(kCacheLine) std::atomic<size_t> searching_{0};

  alignas(kCacheLine) Mutex mutex_;
  bool paused_ = false;
  bool closed_ = false;
  Hand* watcher_ = nullptr;
  bool terminating_ = false;
  std::vector<Hand*> sleepers_;  // The latest, whose cache is warmest, is last.
  size_t started_ = 0;
  Duration busy_retired_{};
  Hands hands_;
  Hands retired_;  // The last thread to leave. The next one joins it, or the destructor does.
};

}  // namespace cleave::internal
