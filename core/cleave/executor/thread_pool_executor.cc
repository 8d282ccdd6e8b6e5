#include "cleave/executor/thread_pool_executor.h"

#include <algorithm>
#include <mutex>
#include <stdexcept>
#include <string>

#include "cleave/base/errors.h"

namespace cleave {

using internal::Wakeup;

ThreadPoolExecutor::ThreadPoolExecutor(ExecutorOptions options, std::vector<Task> backlog)
    : options_(std::move(options)), queue_(options_.queue.type), crew_(options_, queue_) {
  Validate(options_);
  for (Task& task : backlog) {
    if (queue_.TryPush(task, 0, capacity(), 0)) continue;
    throw std::invalid_argument("pool \"" + options_.name + "\": the backlog (" +
                                std::to_string(backlog.size()) + ") exceeds the queue capacity (" +
                                std::to_string(capacity()) + ")");
  }
  try {
    if (options_.prestart) PrestartCoreThreads();
  } catch (...) {
    Close(/*abandon=*/true);
    crew_.terminated().Wait();
    throw;
  }
}

ThreadPoolExecutor::~ThreadPoolExecutor() {
  Close(/*abandon=*/false);
  crew_.terminated().Wait();
}

inline size_t ThreadPoolExecutor::capacity() const {
  return options_.queue.type == QueueType::kSynchronous ? 0 : options_.queue.capacity;
}

inline bool ThreadPoolExecutor::Admit(Task& task, int priority, Wakeup& wakeup) {
  if (crew_.closed()) return false;
  if (crew_.MayGrowTo(std::max<size_t>(options_.core_threads, 1))) [[unlikely]] {
    if (crew_.TryStart(task)) return true;
    if (crew_.size() == 0) return false;
  }
  if (queue_.TryPush(task, priority, capacity(), crew_.available())) [[likely]] {
    crew_.Notify(wakeup);
    return true;
  }
  return crew_.MayGrowTo(options_.max_threads) && crew_.TryStart(task);
}

bool ThreadPoolExecutor::TryExecute(Task& task, int priority) {
  RequireTask(task);
  Wakeup wakeup;
  const std::lock_guard lock(crew_.mutex());
  return Admit(task, priority, wakeup);
}

size_t ThreadPoolExecutor::TryExecuteAll(std::span<Task> tasks, int priority) {
  for (const Task& task : tasks) RequireTask(task);
  // One is enough: a second thread is roused only once the first has stopped searching.
  Wakeup wakeup;
  const std::lock_guard lock(crew_.mutex());
  crew_.NoteBurst();
  size_t admitted = 0;
  while (admitted < tasks.size() && Admit(tasks[admitted], priority, wakeup)) ++admitted;
  return admitted;
}

void ThreadPoolExecutor::ExpectTasks() {
  Wakeup wakeup;
  const std::lock_guard lock(crew_.mutex());
  crew_.Notify(wakeup);
}

bool ThreadPoolExecutor::Execute(Task task, int priority) {
  return TryExecute(task, priority) || Reject(task, priority);
}

[[gnu::cold]] bool ThreadPoolExecutor::Reject(Task& task, int priority) {
  Task evicted;  // Destroyed after the lock is released: that may run a future's continuations.
  Wakeup wakeup;
  std::unique_lock lock(crew_.mutex());
  if (Admit(task, priority, wakeup)) return true;

  const Rejection policy = options_.rejection;
  if (policy == Rejection::kBlock) {
    const Deadline deadline = DeadlineAfter(options_.block_timeout);
    lock.unlock();
    const auto settled = [&] {
      const std::lock_guard relock(crew_.mutex());
      // With no thread and no pause, nothing would ever make room.
      return Admit(task, priority, wakeup) || crew_.closed() ||
             (crew_.size() == 0 && !crew_.paused());
    };
    queue_.AwaitRoom(settled, deadline);
    if (!task) return true;
    lock.lock();
  } else if (policy == Rejection::kDiscardOldest && !crew_.closed()) {
    evicted = queue_.EvictOldest(crew_.available());
    // The threads may have emptied the queue since Admit looked.
    if (!evicted && Admit(task, priority, wakeup)) return true;
  }

  ++rejected_;
  if (policy == Rejection::kDiscard) return false;
  if (crew_.closed()) ThrowRejected();
  if (policy == Rejection::kCallerRuns) {
    lock.unlock();
    task();
    return true;
  }
  if (!evicted) ThrowRejected();
  // One for one, even if the queue is above a capacity that was lowered.
  queue_.TryPush(task, priority, kUnbounded, 0);
  crew_.Notify(wakeup);
  return true;
}

void ThreadPoolExecutor::ThrowRejected() const {
  const std::string pool = "pool \"" + options_.name + "\" ";
  if (crew_.closed()) throw Rejected(pool + "is shut down");
  const std::string queue = "its queue (capacity " + std::to_string(capacity()) + ") is full";
  if (crew_.paused()) throw Rejected(pool + "is paused and " + queue);
  if (crew_.size() < options_.max_threads) throw Rejected(pool + "cannot start a thread");
  throw Rejected(pool + "has all of its " + std::to_string(crew_.size()) + " threads busy and " +
                 queue);
}

void ThreadPoolExecutor::Continue(Task task) {
  RequireTask(task);
  Wakeup wakeup;
  std::unique_lock lock(crew_.mutex());
  const bool none_idle = queue_.waiting() + queue_.running() >= crew_.size();
  const size_t limit = none_idle ? options_.max_threads : options_.core_threads;
  if (crew_.MayGrowTo(limit) && crew_.TryStart(task)) return;
  if (crew_.size() == 0 && !crew_.paused()) {
    lock.unlock();
    return task();
  }
  queue_.PushContinuation(task);
  crew_.Notify(wakeup);
}

bool ThreadPoolExecutor::HasWaitingWork() const {
  if (queue_.held() || crew_.oversized()) return true;
  const size_t waiting = queue_.waiting();
  return waiting > 0 && waiting + queue_.running() > crew_.size();
}

Task ThreadPoolExecutor::EvictOldest() {
  const std::lock_guard lock(crew_.mutex());
  return queue_.EvictOldest(crew_.available());
}

Task ThreadPoolExecutor::RemoveFirst(FunctionRef<bool(const Task&)> matches) {
  const std::lock_guard lock(crew_.mutex());
  return queue_.RemoveFirst(matches);
}

std::vector<Task> ThreadPoolExecutor::RemoveAll(FunctionRef<bool(const Task&)> matches) {
  const std::lock_guard lock(crew_.mutex());
  return queue_.RemoveAll(matches);
}

void ThreadPoolExecutor::VisitQueued(FunctionRef<bool(const Task&)> visit) const {
  const std::lock_guard lock(crew_.mutex());
  queue_.Visit(visit);
}

size_t ThreadPoolExecutor::PrestartCoreThread() { return Prestart(1); }

size_t ThreadPoolExecutor::PrestartCoreThreads() { return Prestart(kUnbounded); }

size_t ThreadPoolExecutor::Prestart(size_t at_most) {
  const std::lock_guard lock(crew_.mutex());
  size_t started = 0;
  for (Task none; started < at_most && !crew_.closed() && crew_.MayGrowTo(options_.core_threads);
       ++started) {
    crew_.Start(none);
  }
  return started;
}

void ThreadPoolExecutor::Pause() {
  const std::lock_guard lock(crew_.mutex());
  if (!crew_.closed()) crew_.SetPaused(true);
}

void ThreadPoolExecutor::Resume() {
  const std::lock_guard lock(crew_.mutex());
  if (!crew_.paused()) return;
  crew_.SetPaused(false);
  crew_.Adjust();
}

void ThreadPoolExecutor::Reconfigure(const ExecutorOptions& options) {
  Validate(options);
  const std::lock_guard lock(crew_.mutex());
  if (options.queue.type != options_.queue.type) {
    throw std::invalid_argument("pool \"" + options_.name +
                                "\": the queue's type cannot change while the pool runs");
  }
  options_.core_threads = options.core_threads;
  options_.max_threads = options.max_threads;
  options_.keep_alive = options.keep_alive;
  options_.core_threads_time_out = options.core_threads_time_out;
  options_.prestart = options.prestart;
  options_.queue.capacity = options.queue.capacity;
  options_.rejection = options.rejection;
  options_.block_timeout = options.block_timeout;
  crew_.Adjust();
}

ExecutorStats ThreadPoolExecutor::Stats() const {
  const std::lock_guard lock(crew_.mutex());
  const internal::WorkQueue::Counts counts = queue_.Count(crew_.available());
  return {.threads = crew_.size(),
          .active_threads = counts.active,
          .core_threads = options_.core_threads,
          .max_threads = options_.max_threads,
          .queued = counts.queued,
          .queue_capacity = capacity(),
          .completed = counts.completed,
          .rejected = rejected_,
          .paused = crew_.paused()};
}

Duration ThreadPoolExecutor::BusyTime() const {
  const std::lock_guard lock(crew_.mutex());
  return crew_.BusyTime();
}

void ThreadPoolExecutor::Shutdown() { Close(/*abandon=*/false); }

std::vector<Task> ThreadPoolExecutor::ShutdownNow() {
  std::vector<Task> unstarted = Close(/*abandon=*/true);
  stop_.request_stop();
  return unstarted;
}

std::vector<Task> ThreadPoolExecutor::Close(bool abandon) {
  std::vector<Task> unstarted;
  std::unique_lock lock(crew_.mutex());
  if (abandon) unstarted = queue_.Drain();
  crew_.Close(lock);
  return unstarted;
}

bool ThreadPoolExecutor::AwaitTermination(Duration timeout) {
  return crew_.terminated().Wait(DeadlineAfter(timeout));
}

}  // namespace cleave
