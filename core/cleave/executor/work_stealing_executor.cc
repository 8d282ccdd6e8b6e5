#include "cleave/executor/work_stealing_executor.h"

#include <algorithm>
#include <iterator>
#include <mutex>
#include <utility>

#include "cleave/base/cpus.h"
#include "cleave/base/errors.h"
#include "cleave/executor/run_task.h"

namespace cleave {
namespace {

constexpr uint64_t kOpenHold = 1;
constexpr uint64_t kTaskHold = 2;

thread_local const WorkStealingExecutor* current_pool = nullptr;
thread_local size_t current_lane = 0;

}  // namespace

WorkStealingExecutor::WorkStealingExecutor(WorkStealingOptions options)
    : options_(std::move(options)),
      lanes_(options_.threads == 0 ? UsableCpus() : options_.threads) {
  threads_.reserve(lanes_.size());
  try {
    for (size_t lane = 0; lane < lanes_.size(); ++lane) {
      threads_.push_back(internal::StartPoolThread(options_.thread_factory, options_.name, lane + 1,
                                                   options_.stack_size,
                                                   [this, lane] { Main(lane); }));
    }
  } catch (...) {
    WorkStealingExecutor::Shutdown();
    throw;
  }
}

WorkStealingExecutor::~WorkStealingExecutor() {
  WorkStealingExecutor::Shutdown();
  terminated_.Wait();
}

bool WorkStealingExecutor::Execute(Task task) {
  RequireTask(task);
  // One hold for the task, and one that keeps the pool alive until this call has done with it.
  uint64_t holds = holds_.load();
  do {
    if ((holds & kOpenHold) == 0) throw Rejected("pool \"" + options_.name + "\" is shut down");
  } while (!holds_.compare_exchange_weak(holds, holds + 2 * kTaskHold));

  Lane& lane = lanes_[current_pool == this ? current_lane : next_lane_++ % lanes_.size()];
  try {
    const std::lock_guard lock(lane.mutex);
    lane.tasks.push_back(std::move(task));
  } catch (...) {
    Release(2);
    throw;
  }
  WakeSearcher();
  Release(1);
  return true;
}

void WorkStealingExecutor::WakeSearcher() {
  if (!idle_.HasSearcher() && idle_.HasSleeper()) idle_.WakeOne([] {});
}

void WorkStealingExecutor::Main(size_t lane) {
  current_pool = this;
  current_lane = lane;
  for (Task task; (task = Find(lane)) || (task = AwaitTask(lane));) {
    internal::RunTask(std::move(task), options_.hooks);
    Release(1);
  }
}

Task WorkStealingExecutor::Find(size_t own_lane) {
  for (size_t i = 0; i < lanes_.size(); ++i) {
    Lane& lane = lanes_[(own_lane + i) % lanes_.size()];
    const std::lock_guard lock(lane.mutex);
    if (lane.tasks.empty()) continue;
    Task task = std::move(lane.tasks.front());
    lane.tasks.pop_front();
    return task;
  }
  return {};
}

// Empty once the pool has terminated.
Task WorkStealingExecutor::AwaitTask(size_t lane) {
  internal::Sleeper& sleeper = lanes_[lane].sleeper;
  Task task;
  idle_.StartSearching();
  while (!task && holds_.load() != 0) {
    idle_.LieDown(sleeper);
    task = Find(lane);
    while (!task && sleeper.asleep.load() && holds_.load() != 0) sleeper.parker.Park();
    idle_.GetUp(sleeper);
    if (!task) task = Find(lane);
  }
  if (idle_.StopSearching()) WakeSearcher();
  return task;
}

void WorkStealingExecutor::Release(size_t tasks) {
  if (tasks > 0 && holds_.fetch_sub(tasks * kTaskHold) == tasks * kTaskHold) Terminate();
}

void WorkStealingExecutor::Terminate() {
  for (Lane& lane : lanes_) lane.sleeper.parker.Unpark();
  if (options_.hooks.on_terminated) options_.hooks.on_terminated();
  terminated_.Set();
}

void WorkStealingExecutor::Shutdown() {
  if (holds_.fetch_and(~kOpenHold) == kOpenHold) Terminate();
}

std::vector<Task> WorkStealingExecutor::ShutdownNow() {
  Shutdown();
  std::vector<Task> unstarted;
  for (Lane& lane : lanes_) {
    const std::lock_guard lock(lane.mutex);
    std::ranges::move(lane.tasks, std::back_inserter(unstarted));
    lane.tasks.clear();
  }
  stop_.request_stop();
  Release(unstarted.size());
  return unstarted;
}

bool WorkStealingExecutor::AwaitTermination(Duration timeout) {
  return terminated_.Wait(DeadlineAfter(timeout));
}

}  // namespace cleave
