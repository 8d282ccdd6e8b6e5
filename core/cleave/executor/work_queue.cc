#include "cleave/executor/work_queue.h"

#include <algorithm>
#include <mutex>
#include <utility>

#include "cleave/base/futex.h"

namespace cleave::internal {
namespace {

// A task may leave more continuations behind than get a turn before the next task starts, so taking
// turns alone would let them pile up for as long as the queue stays full.
constexpr size_t kMostContinuations = 256;

// For a counter whose writers hold a lock, and so need no read-modify-write.
template <typename T>
void Add(std::atomic<T>& counter, int change) {
  counter.store(counter.load(std::memory_order_relaxed) + change, std::memory_order_relaxed);
}

size_t Excess(size_t value, size_t limit) { return value - std::min(value, limit); }

}  // namespace

// Those that neither run a task nor have a continuation waiting for them.
size_t WorkQueue::IdleThreads(size_t threads) const {
  return Excess(threads, running() + continuations_.size());
}

bool WorkQueue::TryPushExactly(Task& task, int priority, size_t capacity, size_t threads) {
  const std::lock_guard lock(mutex_);
  if (Excess(Queued() + 1, IdleThreads(threads)) > capacity) return false;
  if (type_ == QueueType::kPriority) {
    ranked_.Push(task, priority);
    Add(others_, 1);
  } else {
    ring_.Push(task);
  }
  return true;
}

void WorkQueue::PushContinuation(Task& task) {
  const std::lock_guard lock(mutex_);
  continuations_.push_back(std::move(task));
  Add(others_, 1);
}

void WorkQueue::CountRunning(int change) {
  const std::lock_guard lock(mutex_);
  Add(running_, change);
}

Task WorkQueue::EvictOldest(size_t threads) {
  const std::lock_guard lock(mutex_);
  const size_t spoken_for = IdleThreads(threads);
  if (Queued() <= spoken_for) return {};
  WakeSubmitters();
  if (type_ != QueueType::kPriority) return ring_.Remove(spoken_for);
  Add(others_, -1);
  return ranked_.PopLeastUrgent();
}

Task WorkQueue::RemoveFirst(FunctionRef<bool(const Task&)> matches) {
  const std::lock_guard lock(mutex_);
  Task task;
  if (const auto rank = ranked_.Find(matches)) {
    task = ranked_.Remove(*rank);
    Add(others_, -1);
  } else if (const auto position = ring_.Find(matches)) {
    task = ring_.Remove(*position);
  }
  if (task) WakeSubmitters();
  return task;
}

std::vector<Task> WorkQueue::RemoveAll(FunctionRef<bool(const Task&)> matches) {
  const std::lock_guard lock(mutex_);
  std::vector<Task> removed;
  // Nothing may throw once tasks have begun to move.
  removed.reserve(Queued());
  ranked_.RemoveAll(matches, removed);
  Add(others_, -static_cast<int>(removed.size()));
  ring_.RemoveAll(matches, removed);
  WakeSubmitters();
  return removed;
}

void WorkQueue::Visit(FunctionRef<bool(const Task&)> visit) {
  const std::lock_guard lock(mutex_);
  const auto stops = [visit](const Task& task) { return !visit(task); };
  ranked_.Find(stops);
  ring_.Find(stops);
}

std::vector<Task> WorkQueue::Drain() {
  const std::lock_guard lock(mutex_);
  std::vector<Task> tasks;
  tasks.reserve(waiting());
  while (Task task = PopContinuation()) tasks.push_back(std::move(task));
  while (Task task = PopQueued()) tasks.push_back(std::move(task));
  return tasks;
}

void WorkQueue::Hold(bool held) {
  const std::lock_guard lock(mutex_);
  held_.store(held, std::memory_order_relaxed);
}

void WorkQueue::ReleaseMemory() {
  if (type_ != QueueType::kLinked) return;
  const std::lock_guard lock(mutex_);
  ring_.ShrinkIfEmpty();
}

WorkQueue::Counts WorkQueue::Count(size_t threads) {
  const std::lock_guard lock(mutex_);
  return {.queued = Excess(Queued(), IdleThreads(threads)),
          .active = running() + std::min(waiting(), Excess(threads, running())),
          .completed = completed()};
}

inline Task WorkQueue::PopQueued() {
  if (ranked_.empty()) return ring_.Pop();
  Add(others_, -1);
  return ranked_.PopMostUrgent();
}

Task WorkQueue::PopContinuation() {
  if (continuations_.empty()) return {};
  Task task = std::move(continuations_.front());
  continuations_.pop_front();
  Add(others_, -1);
  return task;
}

inline Task WorkQueue::Next() {
  if (held()) return {};
  if (continuations_.empty()) [[likely]] {
    return PopQueued();
  }
  const bool continuation =
      continuations_turn_ || Queued() == 0 || continuations_.size() > kMostContinuations;
  continuations_turn_ = !continuation;
  return continuation ? PopContinuation() : PopQueued();
}

Task WorkQueue::Take() {
  const std::lock_guard lock(mutex_);
  Task task = Next();
  if (!task) return {};
  Add(running_, 1);
  WakeSubmitters();
  return task;
}

Task WorkQueue::Finish(bool wants_more) {
  const bool contended = !mutex_.try_lock();
  if (contended) mutex_.lock();
  const std::lock_guard lock(mutex_, std::adopt_lock);
  Add(completed_, 1);
  WakeSubmitters();
  Task task = wants_more && !contended ? Next() : Task();
  if (!task) Add(running_, -1);
  return task;
}

bool WorkQueue::AwaitRoom(FunctionRef<bool()> admit, Deadline deadline) {
  while (true) {
    std::unique_lock lock(mutex_);
    const uint32_t room = room_.fetch_or(1, std::memory_order_relaxed) | 1;
    lock.unlock();
    if (admit()) return true;
    if (!FutexWait(room_, room, deadline)) return false;
  }
}

void WorkQueue::AnnounceRoom() {
  const std::lock_guard lock(mutex_);
  WakeSubmitters();
}

inline void WorkQueue::WakeSubmitters() {
  if (room_.load(std::memory_order_relaxed) % 2 == 0) return;
  Add(room_, 1);
  FutexWakeAll(&room_);
}

}  // namespace cleave::internal
