#include "server/jobs/admission.h"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "server/jobs/convoy.h"
#include "server/jobs/runner.h"

namespace cleave {
namespace {

void AddToBacklog(Job& job) {
  job.station().backlog.fetch_add(1, std::memory_order_relaxed);
  job.Release();
}

// Puts a job in line, if there is room among the queue and the backlog together.
bool TryPlace(const std::shared_ptr<Job>& job, bool has_room = false) {
  Station& station = job->station();
  const JobSpec& spec = job->spec();
  const uint64_t backlog = station.backlog.load(std::memory_order_relaxed);
  const size_t capacity = station.pool.capacity();
  if (backlog == 0 && (spec.ephemeral || capacity <= kMaxQueuedInMemory)) return TryEnqueue(job);

  const size_t queued = station.pool.executor().Stats().queued;
  if (backlog == 0 && queued < kMaxQueuedInMemory) return TryEnqueue(job);
  if (!has_room && queued + backlog >= capacity) return false;
  if (spec.ephemeral) return TryEnqueue(job);
  const bool urgent =
      spec.priority > 0 && station.pool.config().executor.queue.type == QueueType::kPriority;
  if (urgent && !job->services().shared && queued < 2 * kMaxQueuedInMemory && TryEnqueue(job))
    return true;
  AddToBacklog(*job);
  return true;
}

bool Dequeue(Job& job) {
  return static_cast<bool>(job.station().pool.executor().RemoveFirst([&](const Task& task) {
    const JobTask* const own = task.target<JobTask>();
    return own != nullptr && own->job.get() == &job;
  }));
}

void EndEvicted(const Task& task, Outcome outcome) {
  if (const auto* member = task.target<ConvoyTask>()) {
    member->convoy->EndUnstarted(member->job, std::move(outcome));
  } else {
    task.target<JobTask>()->job->Stop(std::move(outcome));
  }
}

bool TryDisplace(const std::shared_ptr<Job>& job) {
  if (job->services().shared && !job->spec().ephemeral && job->station().backlog > 0) {
    ++job->station().evictions_owed;
    job->Release();
    return true;
  }
  // More than once only when other threads take the freed place, or the queue has shrunk.
  while (Task evicted = job->station().pool.executor().EvictOldest()) {
    EndEvicted(evicted, Discarded(job->spec().pool, Rejection::kDiscardOldest));
    if (TryPlace(job, true)) return true;
  }
  return false;
}

bool TryStandIn(const std::shared_ptr<Job>& job) {
  Task task = JobTask{job};
  if (!job->station().pool.TryStandIn(task)) return false;
  // Holding the reply back is what slows the caller down.
  if (!job->spec().ephemeral && job->reply().interest == Interest::kAcceptance) {
    job->reply().interest = Interest::kResult;
  }
  return true;
}

Refusal QueueFull(const Job& job) {
  using std::chrono::milliseconds;
  Station& station = job.station();
  const auto stats = station.pool.executor().Stats();
  const uint64_t queued = stats.queued + station.backlog.load(std::memory_order_relaxed);
  const bool starved = stats.threads == 0 && !stats.paused && queued == 0;
  Refusal refusal(
      Refusal::Reason::kQueueFull,
      starved
          ? fmt::format("pool {} cannot start a thread; raise the daemon's limit on processes "
                        "or memory",
                        Quote(job.spec().pool))
          : fmt::format(
                "pool {} is full{} ({} of {} threads busy, {} jobs queued); try again later, or "
                "raise its queue capacity",
                Quote(job.spec().pool), stats.paused ? " and paused" : "", stats.active_threads,
                stats.max_threads, queued));
  refusal.pool = job.spec().pool;
  // Jobs have been leaving the queue at about this interval.
  const auto interval = std::chrono::duration_cast<milliseconds>(
      OldestWait(station) / std::max<int64_t>(static_cast<int64_t>(queued), 1));
  refusal.retry_delay = std::clamp(interval, milliseconds(50), milliseconds(10'000));
  return refusal;
}

Admission Reject(const std::shared_ptr<Job>& job, bool again) {
  const Rejection policy = job->station().pool.config().executor.rejection;
  if (!again) job->station().tally.CountRejection(policy);
  switch (policy) {
    case Rejection::kDiscard:
      job->Stop(Discarded(job->spec().pool, policy));
      return Admission::kAccepted;
    case Rejection::kDiscardOldest:
      if (TryDisplace(job)) return Admission::kAccepted;
      break;
    case Rejection::kCallerRuns:
      return TryStandIn(job) ? Admission::kAccepted : Admission::kBlocked;
    case Rejection::kBlock:
      return Admission::kBlocked;
    case Rejection::kAbort:
      break;
  }
  job->Refuse(QueueFull(*job));
  return Admission::kRefused;
}

}  // namespace

Admission Admit(const std::shared_ptr<Job>& job, bool again) {
  const bool first_in_line = again || job->station().blocked.load(std::memory_order_relaxed) == 0;
  const Admission admission =
      first_in_line && TryPlace(job) ? Admission::kAccepted : Reject(job, again);
  if (admission == Admission::kAccepted) job->Accept();
  return admission;
}

bool NoneAhead(const Station& station) {
  return station.blocked.load(std::memory_order_relaxed) == 0 &&
         station.backlog.load(std::memory_order_relaxed) == 0;
}

bool TryEnqueue(const std::shared_ptr<Job>& job) {
  Task task = JobTask{job};
  return job->station().pool.executor().TryExecute(task, job->spec().priority);
}

void StopJob(Job& job, Outcome outcome) {
  if (job.Stop(std::move(outcome))) Dequeue(job);
}

void HandBack(Job& job) {
  if (Dequeue(job)) AddToBacklog(job);
}

Outcome Discarded(std::string_view pool, Rejection policy) {
  return {Ending::kDiscarded,
          {fmt::format("discarded because pool {} was full (rejection: {})", Quote(pool),
                       kRejectionNames[policy])}};
}

std::chrono::nanoseconds OldestWait(Station& station) {
  const Time now = Now();
  Time since = now;
  std::shared_ptr<Job> oldest;
  station.pool.executor().VisitQueued([&](const Task& task) {
    if (const auto* member = task.target<ConvoyTask>()) {
      since = std::min(now, member->convoy->queue_time());
    } else {
      oldest = task.target<JobTask>()->job;
    }
    return false;
  });
  if (oldest) since = std::min(now, oldest->queue_time());
  if (station.backlog.load() > 0) since = std::min(since, station.backlog_since.load());
  return now - since;
}

}  // namespace cleave
