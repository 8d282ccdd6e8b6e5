#include "server/jobs/feeder.h"

#include <algorithm>
#include <utility>

#include "server/jobs/admission.h"
#include "server/jobs/runner.h"

namespace cleave {
namespace {

// Returns whether all got in.
bool EnqueueAll(std::deque<std::shared_ptr<Job>>& jobs) {
  while (!jobs.empty() && (jobs.front()->settled() || TryEnqueue(jobs.front()))) jobs.pop_front();
  return jobs.empty();
}

// Gives a job the next free thread, however full the queue is. False if no thread can be had.
bool TryStart(const std::shared_ptr<Job>& job) {
  ThreadPoolExecutor& executor = job->station().pool.executor();
  // Continue would run the job on this thread if the pool had none and could start none.
  if (executor.Stats().threads == 0) return TryEnqueue(job);
  executor.Continue(JobTask{job});
  return true;
}

bool ByPriority(const Station* station) {
  return station && station->pool.config().executor.queue.type == QueueType::kPriority;
}

}  // namespace

bool Feeder::FillPools() {
  const std::shared_ptr<const Catalog> catalog = routing_.catalog();
  bool left_over = false;
  for (auto& [pool, line] : Survey(*catalog)) {
    const auto found = catalog->stations().find(WithoutPartsSuffix(pool));
    Station* station = found == catalog->stations().end() ? nullptr : found->second.get();
    const bool own_line = station && found->first == pool;
    if (own_line && services_.shared) Evict(pool, line, *station);
    Fill(pool, line, station);

    const Jobs& claimed = claimed_[pool];
    if (!claimed.empty()) line.since = std::min(line.since, claimed.front()->queue_time());
    line.queued += claimed.size();
    if (claimed.empty()) claimed_.erase(pool);
    left_over |= line.queued > 0;
    if (!own_line) continue;
    station->backlog_since = line.since;
    station->backlog = line.queued;
    station->waiting = line.waiting;
  }
  TrySuspects();
  return left_over || !suspects_.empty();
}

void Feeder::HandBackStale(bool all) {
  if (Clock::now() < next_sweep_ && !all) return;
  next_sweep_ = DeadlineAfter(kEveryNodeHasLooked);
  const std::shared_ptr<const Catalog> catalog = routing_.catalog();
  for (const auto& [pool, station] : catalog->stations()) {
    appetites_[pool].HandBackStale(*station, all);
  }
  for (const auto& [pool, jobs] : std::exchange(claimed_, {})) {
    for (const auto& job : jobs) job->Release();
  }
}

std::map<std::string, Feeder::Line> Feeder::Survey(const Catalog& catalog) {
  std::map<std::string, Line> lines;
  for (const auto& [pool, station] : catalog.stations()) lines.try_emplace(pool);
  for (const auto& [pool, jobs] : claimed_) lines.try_emplace(pool);
  for (Backlog& backlog : writer_.Backlogs()) {
    Line& line = lines[backlog.pool];
    line.waiting += backlog.waiting;
    if (backlog.queued == 0) continue;
    line.queued += backlog.queued;
    line.since = std::min(line.since, backlog.oldest_queued);
    // A lone node takes even what it cannot run, to say so in the job.
    if (!services_.shared || catalog.Runs(backlog.kind, WithoutPartsSuffix(backlog.pool))) {
      line.kinds.push_back(std::move(backlog.kind));
    }
  }
  return lines;
}

void Feeder::Fill(const std::string& pool, Line& line, Station* station) {
  Jobs& claimed = claimed_[pool];
  if (!EnqueueAll(claimed) || line.kinds.empty()) return;
  Appetite::Room room = RoomFor(pool, line, station);
  const size_t limit = std::min(room.threads + room.queue, kClaimLimit);
  if (limit == 0) return;
  std::vector<JobRecord> records = writer_.Claim({pool, line.kinds, ByPriority(station), limit});
  line.queued -= std::min<uint64_t>(line.queued, records.size());
  for (JobRecord& record : records) {
    const bool suspect = record.status.crashes + 1 == kCrashLimit;
    std::shared_ptr<Job> job = custody_.AdoptToRun(std::move(record));
    if (!job) continue;
    if (suspect) {
      suspects_.push_back(std::move(job));
    } else if (room.threads > 0 && TryStart(job)) {
      --room.threads;
    } else {
      claimed.push_back(std::move(job));
    }
  }
  EnqueueAll(claimed);
}

void Feeder::Evict(const std::string& pool, Line& line, Station& station) {
  if (station.evictions_owed == 0) return;
  for (JobRecord& record :
       writer_.sharing()->ClaimVictims(pool, ByPriority(&station), station.evictions_owed)) {
    custody_.End(std::move(record), Discarded(pool, Rejection::kDiscardOldest));
    line.queued -= std::min<uint64_t>(line.queued, 1);
  }
  station.evictions_owed = 0;
}

Appetite::Room Feeder::RoomFor(const std::string& pool, const Line& line, Station* station) {
  if (!station) return {.queue = kClaimLimit};
  if (services_.shared) {
    return pool.ends_with(kPartsSuffix)
               ? Appetite::ForParts(*station)
               : appetites_[pool].ForJobs(*station, line.queued, line.since);
  }
  const ExecutorStats stats = station->pool.executor().Stats();
  const size_t places = std::min(station->pool.capacity(), kMaxQueuedInMemory) +
                        (stats.paused ? 0 : stats.max_threads);
  return {.queue = places - std::min(places, stats.queued + stats.active_threads)};
}

void Feeder::TrySuspects() {
  if (on_trial_ && !custody_.Holds(*on_trial_)) on_trial_ = nullptr;
  for (; !suspects_.empty() && !on_trial_; suspects_.pop_front()) {
    if (suspects_.front()->settled()) continue;
    if (!TryStart(suspects_.front())) return;
    on_trial_ = suspects_.front();
  }
}

}  // namespace cleave
