#include "server/jobs/custody.h"

#include <algorithm>
#include <utility>

#include <spdlog/spdlog.h>

#include "server/jobs/admission.h"

namespace cleave {
namespace {

// Why a job cannot run after those that it waited for, if it cannot.
std::optional<std::string> BrokenDependency(Store& store, const JobSpec& spec) {
  for (const JobId id : spec.dependencies()) {
    const std::optional<JobRecord> job = store.Get(id);
    if (!job) return fmt::format("it depends on job {}, which no longer exists", id);
    const State state = job->status.state;
    if (IsFinal(state) && state != State::kSucceeded) {
      return fmt::format("it depends on job {}, which ended as {}", id, kStateNames[state]);
    }
  }
  return std::nullopt;
}

Outcome CancelledByClient() { return {Ending::kCancelled, {"cancelled by a client"}}; }

}  // namespace

void Custody::Recover() {
  // A shared backlog is not this node's to count.
  if (recovered_ || services_.shared) return;
  writer_.ClaimDue(Now(), 0);
  for (const Backlog& backlog : writer_.Backlogs()) {
    const Tally::Line tally = routing_.TallyFor(backlog.pool, backlog.kind);
    tally.Enter(State::kQueued, backlog.queued);
    tally.Enter(State::kWaiting, backlog.waiting);
  }
  recovered_ = true;
}

bool Custody::DecideDueJobs(Time now) {
  if (review_parked_) writer_.Unpark();
  review_parked_ = false;
  if (due_.empty()) std::ranges::move(writer_.ClaimDue(now, kClaimLimit), std::back_inserter(due_));
  const bool crashed = std::ranges::any_of(
      due_, [](const JobRecord& record) { return record.status.state == State::kRunning; });
  for (; !due_.empty(); due_.pop_front()) Decide(due_.front());
  return crashed;
}

std::shared_ptr<Job> Custody::AdoptToRun(JobRecord record) {
  const bool interrupted = record.status.attempts > record.status.failures;
  auto [job, lacks] = Adopt(std::move(record));
  if (IsOrphanedPart(job->spec())) {
    job->Stop({Ending::kCancelled});
  } else if (!lacks.empty()) {
    job->Park(lacks);
  } else if (interrupted && job->rules().on_interrupt == OnInterrupt::kFail) {
    // The node that found it interrupted did not have its kind.
    job->Stop({Ending::kFailed, {"interrupted, and its kind does not run again after that"}});
  } else {
    return std::move(job);
  }
  return nullptr;
}

void Custody::End(JobRecord record, Outcome outcome) {
  const std::shared_ptr<Job> job = Adopt(std::move(record)).job;
  // No thread of this node runs it, so none would heed a request to stop.
  if (job->state() == State::kRunning) {
    job->Finish(std::move(outcome));
  } else {
    job->Stop(std::move(outcome));
  }
}

void Custody::Cancel(JobId id) {
  if (const std::shared_ptr<Job> job = journal_.Find(id)) {
    StopJob(*job, CancelledByClient());
  } else if (std::optional<JobRecord> record = writer_.Seize(id)) {
    End(std::move(*record), CancelledByClient());
  } else {
    return;
  }
  journal_.NoteCancel(id);
}

void Custody::RepeatLostCancels() {
  for (std::vector<JobId>& ids = journal_.lost_cancels(); !ids.empty(); ids.pop_back()) {
    Cancel(ids.back());
  }
}

void Custody::Recall(std::span<const JobId> ids) {
  if (ids.empty()) return;
  for (JobRecord& record : writer_.sharing()->ClaimFree(ids)) {
    End(std::move(record), {Ending::kCancelled});
  }
}

Custody::Adopted Custody::Adopt(JobRecord record) {
  std::string lacks;
  std::shared_ptr<const Route> route;
  try {
    route = routing_.catalog()->Resolve(*record.spec);
  } catch (...) {
    lacks = fmt::format("a configuration that can run it: {}", CurrentRefusal().what());
  }
  const Tally::Line tally =
      route ? route->tally : routing_.TallyFor(record.spec->pool, record.spec->kind);
  const State state = record.status.state;
  auto job = std::make_shared<Job>(services_, std::move(record), std::move(route), tally);
  if (services_.shared) {
    job->tally().Arrive(state);
  } else if (state == State::kRunning) {
    // Recover counted the backlogs, and those hold no running job.
    job->tally().Enter(state);
  }
  journal_.Hold(job);
  return {std::move(job), std::move(lacks)};
}

void Custody::Decide(JobRecord& record) {
  const std::optional<std::string> broken = BrokenDependency(services_.store, *record.spec);
  const std::shared_ptr<Job> job = Adopt(std::move(record)).job;
  if (job->state() == State::kRunning) {
    job->Finish({Ending::kCrash,
                 {services_.shared ? "interrupted by the loss of its node"
                                   : "interrupted by a crash of the daemon"}});
    spdlog::warn("job {} was cut off while it ran, and is now {}", job->id(),
                 kStateNames[job->state()]);
  } else if (broken) {
    job->Stop({Ending::kFailed, {*broken}});
  } else {
    job->Requeue();
  }
}

bool Custody::IsOrphanedPart(const JobSpec& spec) {
  if (spec.part_of == 0) return false;
  try {
    const std::optional<JobRecord> whole = services_.store.Get(spec.part_of);
    return !whole || whole->status.state != State::kRunning ||
           whole->status.attempts != spec.part_of_attempt;
  } catch (const Refusal&) {
    // A job that is still running takes a cancelled part's items back.
    return true;
  }
}

}  // namespace cleave
