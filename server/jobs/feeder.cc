#include "server/jobs/feeder.h"

#include <algorithm>
#include <utility>

#include <spdlog/spdlog.h>

#include "server/jobs/admission.h"

namespace cleave {
namespace {

constexpr size_t kClaimLimit = 1024;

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

size_t Room(Pool& pool) {
  const auto stats = pool.executor().Stats();
  const size_t places =
      std::min(pool.capacity(), kMaxQueuedInMemory) + (stats.paused ? 0 : stats.max_threads);
  return places - std::min(places, stats.queued + stats.active_threads);
}

// Returns whether all got in.
bool EnqueueAll(std::deque<std::shared_ptr<Job>>& jobs) {
  while (!jobs.empty() && (jobs.front()->settled() || TryEnqueue(jobs.front()))) jobs.pop_front();
  return jobs.empty();
}

}  // namespace

void Feeder::Recover() {
  if (recovered_) return;
  writer_.ClaimDue(Now(), 0);
  for (const Backlog& backlog : writer_.Backlogs()) {
    const Tally::Line tally = routing_.TallyFor(backlog.pool, backlog.kind);
    tally.Enter(State::kQueued, backlog.queued);
    tally.Enter(State::kWaiting, backlog.waiting);
  }
  recovered_ = true;
}

bool Feeder::DecideDueJobs(Time now) {
  if (review_parked_) writer_.Unpark();
  review_parked_ = false;
  if (due_.empty()) std::ranges::move(writer_.ClaimDue(now, kClaimLimit), std::back_inserter(due_));
  const bool crashed = std::ranges::any_of(
      due_, [](const JobRecord& record) { return record.status.state == State::kRunning; });
  for (; !due_.empty(); due_.pop_front()) Decide(due_.front());
  return crashed;
}

void Feeder::Decide(JobRecord& record) {
  const std::optional<std::string> broken = BrokenDependency(services_.store, *record.spec);
  const bool crashed = record.status.state == State::kRunning;
  const bool interrupted = record.status.attempts > record.status.failures;
  const auto [job, lacks] = Adopt(std::move(record));
  if (crashed) {
    job->Finish({Ending::kCrash, {"interrupted by a crash of the daemon"}});
    spdlog::warn("job {} was running when the daemon crashed, and is now {}", job->id(),
                 kStateNames[job->state()]);
  } else if (broken) {
    job->Stop({Ending::kFailed, {*broken}});
  } else if (!lacks.empty()) {
    job->Park(lacks);
  } else if (interrupted && job->rules().on_interrupt == OnInterrupt::kFail) {
    // Its kind was missing at the time, and could not say so.
    job->Stop({Ending::kFailed, {"interrupted, and its kind does not run again after that"}});
  } else {
    job->Requeue();
  }
}

bool Feeder::FillPools() {
  struct Line {
    std::vector<std::string> kinds;
    uint64_t stored = 0;
    Time since = Time::max();
  };
  std::map<std::string, Line> lines;
  for (Backlog& backlog : writer_.Backlogs()) {
    if (backlog.queued == 0) continue;
    Line& line = lines[backlog.pool];
    line.kinds.push_back(std::move(backlog.kind));
    line.stored += backlog.queued;
    line.since = std::min(line.since, backlog.oldest_queued);
  }
  for (const auto& [pool, jobs] : claimed_) lines.try_emplace(pool);

  const std::shared_ptr<const Catalog> catalog = routing_.catalog();
  bool left_over = false;
  for (auto& [pool, line] : lines) {
    const auto found = catalog->stations().find(pool);
    Station* station = found == catalog->stations().end() ? nullptr : found->second.get();
    line.stored -= std::min(line.stored, Fill(pool, line.kinds, station));
    const auto& claimed = claimed_[pool];
    if (!claimed.empty()) line.since = std::min(line.since, claimed.front()->queue_time());
    line.stored += claimed.size();
    left_over |= line.stored > 0;
    if (claimed.empty()) claimed_.erase(pool);
  }
  for (const auto& [pool, station] : catalog->stations()) {
    const auto line = lines.find(pool);
    station->backlog_since = line == lines.end() ? Time::max() : line->second.since;
    station->backlog = line == lines.end() ? 0 : line->second.stored;
  }
  TrySuspects();
  return left_over || !suspects_.empty();
}

uint64_t Feeder::Fill(const std::string& pool, const std::vector<std::string>& kinds,
                      Station* station) {
  auto& claimed = claimed_[pool];
  if (!EnqueueAll(claimed) || kinds.empty()) return 0;
  // The jobs of a pool that is gone are taken to be parked.
  const size_t room = station ? std::min(Room(station->pool), kClaimLimit) : kClaimLimit;
  if (room == 0) return 0;
  const bool by_priority =
      station && station->pool.config().executor.queue.type == QueueType::kPriority;
  std::vector<JobRecord> records = writer_.Claim({pool, kinds, by_priority, room});
  for (JobRecord& record : records) {
    const bool suspect = record.status.crashes + 1 == kCrashLimit;
    auto [job, lacks] = Adopt(std::move(record));
    if (!lacks.empty()) {
      job->Park(lacks);
    } else {
      (suspect ? suspects_ : claimed).push_back(std::move(job));
    }
  }
  EnqueueAll(claimed);
  return records.size();
}

void Feeder::TrySuspects() {
  while (!suspects_.empty() && !journal_.Find(on_trial_)) {
    if (!suspects_.front()->settled() && !TryEnqueue(suspects_.front())) return;
    on_trial_ = suspects_.front()->id();
    suspects_.pop_front();
  }
}

void Feeder::Cancel(JobId id) {
  std::shared_ptr<Job> job = journal_.Find(id);
  Outcome cancelled{Ending::kCancelled, {"cancelled by a client"}};
  if (job) {
    StopJob(*job, std::move(cancelled));
  } else if (std::optional<JobRecord> record = writer_.Seize(id)) {
    job = Adopt(std::move(*record)).job;
    // One that a crash cut off has no thread to end it.
    if (job->state() == State::kRunning) {
      job->Finish(std::move(cancelled));
    } else {
      job->Stop(std::move(cancelled));
    }
  }
}

Feeder::Adopted Feeder::Adopt(JobRecord record) {
  std::string lacks;
  std::shared_ptr<const Route> route;
  try {
    route = routing_.catalog()->Resolve(*record.spec);
  } catch (...) {
    lacks = fmt::format("a configuration that can run it: {}", CurrentRefusal().what());
  }
  const Tally::Line tally =
      route ? route->tally : routing_.TallyFor(record.spec->pool, record.spec->kind);
  // Recover counted the backlogs, and those hold no running job.
  if (record.status.state == State::kRunning) tally.Enter(State::kRunning);
  auto job = std::make_shared<Job>(services_, std::move(record), std::move(route), tally);
  journal_.Hold(job);
  return {std::move(job), std::move(lacks)};
}

}  // namespace cleave
