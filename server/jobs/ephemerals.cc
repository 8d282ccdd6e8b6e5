#include "server/jobs/ephemerals.h"

#include <set>
#include <utility>

#include "server/jobs/admission.h"

namespace cleave {

void Ephemerals::Track(JobList& jobs) {
  for (auto job = jobs.begin(); job != jobs.end();) {
    const std::shared_ptr<Listener> listener = (*job)->reply().listener;
    const std::lock_guard lock(listener->mutex_);
    Enrol(listener);
    for (; job != jobs.end() && (*job)->reply().listener == listener; ++job) {
      if ((*job)->outbox()) listener->outbox_ = (*job)->outbox();
      if (listener->gone()) {
        job->reset();
      } else {
        listener->ephemeral_.Add(*job);
      }
    }
  }
  std::erase(jobs, nullptr);
}

bool Ephemerals::Track(const std::shared_ptr<Convoy>& convoy,
                       const std::shared_ptr<Listener>& listener) {
  const std::lock_guard lock(listener->mutex_);
  Enrol(listener);
  listener->convoys_.Add(convoy);
  return !listener->gone();
}

void Ephemerals::Enrol(const std::shared_ptr<Listener>& listener) {
  if (std::exchange(listener->tracked_, true)) return;
  const std::lock_guard lock(mutex_);
  listeners_.Add(listener);
}

void Ephemerals::Forget(Listener& listener) {
  listener.gone_.store(true, std::memory_order_release);
  StopJobsOf(listener, {Ending::kCancelled, {"the call that sent it has ended"}});
}

void Ephemerals::Halt() {
  std::unique_lock lock(mutex_);
  const auto listeners = listeners_.TakeLive();
  lock.unlock();
  for (const auto& listener : listeners) StopJobsOf(*listener, ShutdownOutcome());
}

std::shared_ptr<Outbox> Ephemerals::OutboxOf(Listener& listener) {
  const std::lock_guard lock(listener.mutex_);
  return listener.outbox_;
}

void Ephemerals::StopJobsOf(Listener& listener, const Outcome& outcome) {
  std::unique_lock lock(listener.mutex_);
  const JobList jobs = listener.ephemeral_.TakeLive();
  const auto convoys = listener.convoys_.TakeLive();
  lock.unlock();
  std::set<Station*> stations;
  for (const auto& convoy : convoys) {
    convoy->Stop(outcome);
    stations.insert(convoy->route().station.get());
  }
  for (Station* station : stations) Convoy::Sweep(*station);
  for (const auto& job : jobs) StopJob(*job, outcome);
}

}  // namespace cleave
