#include "server/kinds/process/warm_workers.h"

#include <pthread.h>

#include <algorithm>
#include <array>
#include <utility>

#include "cleave/base/errors.h"

namespace cleave {
namespace {

constexpr Duration kFirstBackOff = std::chrono::milliseconds(10);
constexpr Duration kLongestBackOff = std::chrono::seconds(1);
// So that an idle_timeout of 0 does not spin.
constexpr Duration kShortestNap = std::chrono::milliseconds(50);

}  // namespace

WarmWorkers::~WarmWorkers() {
  closed_.Set();
  if (retirer_.joinable()) retirer_.join();
  Retire(std::move(idle_));
}

void WarmWorkers::Exchange(std::span<const WorkerTask> tasks, const std::stop_token& stop,
                           ReplyHandler on_reply) {
  if (stop.stop_requested()) throw Cancelled();
  std::unique_ptr<WorkerProcess> worker = TakeIdle();
  while (worker && !worker->IsSound()) worker = TakeIdle();
  if (!worker) worker = Start(stop);

  bool replied = false;
  try {
    worker->Exchange(tasks, stop, [&](const WorkerReply& reply) {
      replied = true;
      on_reply(reply);
    });
  } catch (const Cancelled&) {
    throw;
  } catch (...) {
    NoteFailure(replied);
    throw;
  }
  GiveBack(std::move(worker));
}

std::unique_ptr<WorkerProcess> WarmWorkers::TakeIdle() {
  const std::lock_guard lock(mutex_);
  if (idle_.empty()) return nullptr;
  std::unique_ptr<WorkerProcess> worker = std::move(idle_.back().worker);
  idle_.pop_back();
  return worker;
}

std::unique_ptr<WorkerProcess> WarmWorkers::Start(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  const Deadline start_at = DeadlineAfter(back_off_);
  lock.unlock();
  const StopEvent stop_event(stop);
  std::array events = {stop_event.Event()};
  if (Poll(events, start_at)) throw Cancelled();
  // Another thread may have given one back meanwhile.
  std::unique_ptr<WorkerProcess> idle = TakeIdle();
  return idle && idle->IsSound() ? std::move(idle) : std::make_unique<WorkerProcess>(program_);
}

void WarmWorkers::GiveBack(std::unique_ptr<WorkerProcess> worker) {
  const std::lock_guard lock(mutex_);
  back_off_ = {};
  idle_.push_back({std::move(worker), DeadlineAfter(config().idle_timeout)});
  if (!retirer_.joinable()) retirer_ = std::thread([this] { RetireIdleWorkers(); });
}

void WarmWorkers::NoteFailure(bool made_progress) {
  const std::lock_guard lock(mutex_);
  back_off_ =
      std::clamp(made_progress ? Duration() : 2 * back_off_, kFirstBackOff, kLongestBackOff);
}

// A worker given back later is due no sooner than any wait here ends, so GiveBack wakes nobody.
void WarmWorkers::RetireIdleWorkers() {
  pthread_setname_np(pthread_self(), "worker-retirer");
  const Duration nap = std::max<Duration>(config().idle_timeout, kShortestNap);
  for (Deadline next; !closed_.Wait(next);) {
    std::deque<Idle> due;
    std::unique_lock lock(mutex_);
    for (; !idle_.empty() && idle_.front().retire_at <= Clock::now(); idle_.pop_front()) {
      due.push_back(std::move(idle_.front()));
    }
    next = idle_.empty() ? DeadlineAfter(nap) : idle_.front().retire_at;
    lock.unlock();
    Retire(std::move(due));
  }
}

void WarmWorkers::Retire(std::deque<Idle> workers) const {
  for (const Idle& idle : workers) idle.worker->Dismiss();
  const Deadline deadline = DeadlineAfter(config().process.kill_after);
  for (; !workers.empty(); workers.pop_front()) workers.front().worker->AwaitExit(deadline);
}

}  // namespace cleave
