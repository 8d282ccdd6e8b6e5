#include "server/jobs/ephemeral_convoy.h"

#include <mutex>
#include <utility>

namespace cleave {

EphemeralConvoy::EphemeralConvoy(Services& services, const JobSpec& spec,
                                 std::shared_ptr<const Route> route, std::span<const JobView> jobs,
                                 std::shared_ptr<Listener> listener)
    : Convoy(services, spec, std::move(route), std::make_shared<const PackedJobs>(jobs)),
      listener_(std::move(listener)) {}

size_t EphemeralConvoy::Admit() {
  const size_t queued = Launch();
  CountFirst(queued);
  return queued;
}

void EphemeralConvoy::OnStart(size_t job, const JobStatus& status) {
  CountFirst(job + 1);
  route().tally.Move(State::kQueued, status);
}

void EphemeralConvoy::OnEnd(size_t job, State from, const JobRecord& record, Ending ending) {
  CountFirst(job + 1);
  route().tally.Move(from, record.status);
  if (ending == Ending::kShutdown) return listener_->OnRefusal(tag(job), ShuttingDown());
  listener_->OnRecord(tag(job), record, /*more=*/route().station->pool.executor().HasQueuedTasks());
}

void EphemeralConvoy::CountFirst(size_t jobs) {
  if (counted_.load(std::memory_order_acquire) >= jobs) return;
  const std::lock_guard lock(mutex_);
  const size_t counted = counted_.load(std::memory_order_relaxed);
  if (counted >= jobs) return;
  route().tally.Enter(State::kQueued, jobs - counted);
  counted_.store(jobs, std::memory_order_release);
}

}  // namespace cleave
