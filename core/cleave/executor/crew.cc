#include "cleave/executor/crew.h"

#include <algorithm>
#include <utility>

#include "cleave/base/vigil.h"
#include "cleave/executor/run_task.h"

namespace cleave::internal {
namespace {

using std::chrono::microseconds;

// How long a thread looks for a task before it sleeps, and how many may be looking meanwhile.
constexpr Duration kSpinTime = microseconds(20);
constexpr size_t kMaxSpinners = 2;
// Between two looks at the queue, each of which takes a cache line from the submitter.
constexpr Duration kPollInterval = microseconds(1);
// When this many tasks end in one interval, the queue's lock is the limit, and one more thread
// would only slow the others down.
constexpr uint64_t kSaturatingTasks = 8;
// Tasks that end this often on each thread do not block, so threads beyond the CPUs add nothing.
constexpr Duration kQuickTask = microseconds(2);
constexpr Duration kWatchTime = microseconds(500);
constexpr uint64_t kFlowingTasks = 32;  // In that time.

// A lone task soon after the one before suggests a caller who waits for each result before it sends
// the next. Waking a thread would be most of that round trip, so the thread waits one out.
Duration SpinTimeAfter(size_t tasks, Duration waited) {
  constexpr Duration kRoundTrip = microseconds(120);
  if (tasks != 1 || waited > kRoundTrip) return kSpinTime;
  return std::clamp(2 * waited, kSpinTime, kRoundTrip);
}

void SpinFor(Duration time) {
  for (const Deadline end = Clock::now() + time; Clock::now() < end;) CpuRelax();
}

}  // namespace

void Crew::SetPaused(bool paused) {
  paused_ = paused;
  queue_.Hold(paused);
}

Duration Crew::BusyTime() const {
  Duration total = busy_retired_;
  for (const Hand& hand : hands_) total += hand.busy.Read();
  return total;
}

void Crew::Resize(size_t size) {
  size_.store(size, std::memory_order_relaxed);
  oversized_.store(size > options_.max_threads, std::memory_order_relaxed);
}

void Crew::Start(Task& first) {
  sleepers_.reserve(size() + 1);
  const auto hand = hands_.emplace(hands_.end());
  const int running = first ? 1 : 0;
  hand->first = std::move(first);
  queue_.CountRunning(running);
  try {
    hand->thread = StartPoolThread(options_.thread_factory, options_.name, ++started_,
                                   options_.stack_size, [this, hand] { Main(hand); });
  } catch (...) {
    queue_.CountRunning(-running);
    first = std::move(hand->first);
    hands_.erase(hand);
    throw;
  }
  Resize(size() + 1);
}

bool Crew::TryStart(Task& first) {
  try {
    Start(first);
    return true;
  } catch (const std::exception&) {
    return false;
  }
}

void Crew::Adjust() {
  Resize(size());
  // Each sleeper must work out afresh whether, and when, to leave.
  while (!sleepers_.empty()) FutexWakeAll(RouseLatest());
  const size_t wanted =
      options_.prestart && !closed_ ? kUnbounded : queue_.running() + queue_.waiting();
  const size_t limit = std::max<size_t>(options_.core_threads, queue_.waiting() > 0 ? 1 : 0);
  for (Task none; MayGrowTo(std::min(wanted, limit)) && TryStart(none);) {
  }
  queue_.AnnounceRoom();
}

void Crew::Close(std::unique_lock<Mutex>& lock) {
  closed_ = true;
  SetPaused(false);
  Adjust();
  if (size() > 0 || queue_.waiting() == 0) return TerminateIfDone(lock);
  // No thread could be started for what is queued, so the caller stands in for one.
  const auto hand = hands_.emplace(hands_.end());
  Resize(1);
  lock.unlock();
  Main(hand);
}

void Crew::Main(Hands::iterator self) {
  Task task = std::move(self->first);
  Duration waited = kForever;
  Deadline busy_since = Clock::now();
  do {
    if (task) self->busy.Start(busy_since);
    size_t tasks = 0;
    for (; task; ++tasks) {
      RunTask(std::move(task), options_.hooks);
      task = queue_.Finish(!oversized());
    }
    const Deadline idle_since = Clock::now();
    if (tasks > 0) self->busy.Stop(idle_since);
    // The next burst takes a while to make, perhaps on this CPU.
    const bool burst = tasks > 1 && idle_since - busy_since < tasks * kQuickTask &&
                       had_burst_.load(std::memory_order_relaxed) &&
                       had_burst_.exchange(false, std::memory_order_relaxed);
    task = AwaitTask(self, idle_since, burst ? Duration() : SpinTimeAfter(tasks, waited), burst);
    busy_since = Clock::now();
    waited = busy_since - idle_since;
  } while (task);
}

// Empty once the thread has retired.
Task Crew::AwaitTask(Hands::iterator self, Deadline idle_since, Duration spin_time,
                     bool after_burst) {
  searching_.fetch_add(1);
  while (true) {
    bool needless = false;
    if (Task task = Search(std::exchange(spin_time, kSpinTime), needless)) {
      StopSearching();
      return task;
    }
    std::unique_lock lock(mutex_);
    const bool last = searching_.fetch_sub(1) == 1;
    const bool work = queue_.CanTake();
    const Deadline leaving_time = LeavingTime(idle_since);
    if (oversized() || (!work && leaving_time <= Clock::now())) {
      Retire(self, lock);
      return {};
    }
    // Otherwise each burst would wake a second thread, only for that to find itself needless.
    const bool spare = std::exchange(after_burst, false) && !work && !sleepers_.empty() &&
                       queue_.running() + 1 >= enough_for_quick_tasks_;
    if ((needless || spare) && !watcher_ && !closed_) {
      Watch(*self, lock);
    } else if (work && ((last && !(needless && watcher_)) || leaving_time <= Clock::now())) {
      searching_.fetch_add(1);
    } else {
      Sleep(*self, leaving_time, lock);
    }
  }
}

Task Crew::Search(Duration spin_time, bool& needless) {
  const Deadline give_up = Clock::now() + spin_time;
  while (!oversized()) {
    if (queue_.CanTake()) {
      needless = OthersKeepUp();
      if (needless) break;
      if (Task task = queue_.Take()) return task;
    }
    if (searching_.load() > kMaxSpinners || Clock::now() >= give_up) break;
    if (spin_time <= kSpinTime) {
      SpinFor(kPollInterval);
    } else if (!ShareCpu()) {
      break;
    }
  }
  return {};
}

bool Crew::OthersKeepUp() const {
  const size_t running = queue_.running();
  if (running == 0) return false;
  const uint64_t before = queue_.completed();
  SpinFor(kPollInterval);
  if (queue_.completed() - before >= kSaturatingTasks) return true;
  if (running < enough_for_quick_tasks_) return false;
  SpinFor(2 * kQuickTask - kPollInterval);
  return queue_.completed() - before >= 2 * running;
}

void Crew::StopSearching() {
  if (searching_.fetch_sub(1) > 1) return;
  Wakeup wakeup;
  const std::lock_guard lock(mutex_);
  if (queue_.CanTake()) Notify(wakeup);
}

const std::atomic<uint32_t>* Crew::RouseLatest() {
  Hand& hand = *sleepers_.back();
  sleepers_.pop_back();
  searching_.fetch_add(1);
  hand.asleep.store(0, std::memory_order_release);
  return &hand.asleep;
}

Deadline Crew::LeavingTime(Deadline idle_since) const {
  if (closed_) return idle_since;
  const bool stays = size() <= options_.core_threads && !options_.core_threads_time_out;
  if (stays || options_.keep_alive >= kNever - idle_since) return kNever;
  return idle_since + options_.keep_alive;
}

// The thread is a searcher again when this returns.
bool Crew::Sleep(Hand& hand, Deadline until, std::unique_lock<Mutex>& lock) {
  queue_.ReleaseMemory();
  hand.asleep.store(1, std::memory_order_relaxed);
  // The watcher is the last to be woken.
  sleepers_.insert(&hand == watcher_ ? sleepers_.begin() : sleepers_.end(), &hand);
  lock.unlock();
  while (hand.asleep.load(std::memory_order_acquire) != 0) {
    if (FutexWait(hand.asleep, 1, until)) continue;
    const std::lock_guard relock(mutex_);
    if (hand.asleep.exchange(0) == 0) return true;
    std::erase(sleepers_, &hand);
    searching_.fetch_add(1);
    return false;
  }
  return true;
}

// The thread is a searcher again when this returns.
void Crew::Watch(Hand& hand, std::unique_lock<Mutex>& lock) {
  watcher_ = &hand;
  while (true) {
    const uint64_t before = queue_.completed();
    const bool woken = Sleep(hand, Clock::now() + kWatchTime, lock);
    lock.lock();
    const uint64_t done = queue_.completed() - before;
    if (woken || closed_ || queue_.waiting() > done || done < kFlowingTasks) break;
    // Nobody else would take what is queued.
    if (queue_.running() == 0 && queue_.CanTake()) break;
    searching_.fetch_sub(1);
  }
  watcher_ = nullptr;
}

void Crew::Retire(Hands::iterator self, std::unique_lock<Mutex>& lock) {
  const Hands predecessor = std::exchange(retired_, {});
  busy_retired_ += self->busy.Read();
  retired_.splice(retired_.end(), hands_, self);
  Resize(size() - 1);
  Wakeup wakeup;
  if (queue_.CanTake()) Notify(wakeup);
  TerminateIfDone(lock);
}

void Crew::TerminateIfDone(std::unique_lock<Mutex>& lock) {
  const bool done = closed_ && size() == 0 && !std::exchange(terminating_, true);
  lock.unlock();
  if (!done) return;
  if (options_.hooks.on_terminated) options_.hooks.on_terminated();
  terminated_.Set();
}

}  // namespace cleave::internal
