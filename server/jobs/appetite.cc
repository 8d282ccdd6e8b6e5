#include "server/jobs/appetite.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "server/jobs/admission.h"
#include "server/jobs/runner.h"

namespace cleave {
namespace {

// Quick jobs are claimed ahead, for about this much work, so that a claim serves many.
constexpr std::chrono::nanoseconds kWorkAhead = std::chrono::milliseconds(10);

size_t FreeOf(size_t threads, const ExecutorStats& stats) {
  return threads - std::min(threads, stats.active_threads + stats.queued);
}

}  // namespace

Appetite::Room Appetite::ForJobs(Station& station, uint64_t jobs, Time since) {
  const ExecutorStats stats = station.pool.executor().Stats();
  if (stats.paused) return {};
  Room room{.threads = FreeOf(std::max({stats.core_threads, stats.threads, size_t{1}}), stats)};
  // As on one node, a pool grows past its core only for the jobs that a full queue cannot hold.
  if (const size_t capacity = station.pool.capacity(); jobs >= capacity) {
    room.threads = std::max(
        room.threads, std::min<uint64_t>(FreeOf(stats.max_threads, stats), jobs - capacity + 1));
  }

  PoolStats counts;
  station.tally.Fill(counts);
  const Histogram& finished = counts.run_time;
  const uint64_t total = std::reduce(finished.counts.begin(), finished.counts.end());
  const uint64_t runs = total - std::exchange(runs_, total);
  const auto run_time = finished.sum - std::exchange(run_time_, finished.sum);
  if (runs > 0) {
    const auto each = std::max(run_time / static_cast<int64_t>(runs), std::chrono::nanoseconds(1));
    const size_t ahead = std::min<uint64_t>(4 * runs, kWorkAhead / each * stats.threads);
    room.queue = ahead - std::min(ahead, stats.queued);
  }

  // A batch keeps every thread busy, yet gives way to a queued job after each item.
  if (room.threads + room.queue + stats.queued == 0 && station.batches > 0 &&
      Now() - since > kEveryNodeHasLooked && Clock::now() > fasts_until_) {
    room.queue = 1;
  }
  room.queue = std::min(room.queue, station.pool.capacity());
  return room;
}

Appetite::Room Appetite::ForParts(Station& station) {
  const ExecutorStats stats = station.pool.executor().Stats();
  if (stats.paused || station.pool.executor().HasWaitingWork()) return {};
  return {.threads = FreeOf(stats.max_threads, stats)};
}

void Appetite::HandBackStale(Station& station, bool all) {
  JobList stale;
  std::set<JobId> queued;
  station.pool.executor().VisitQueued([&](const Task& task) {
    const JobTask* const own = task.target<JobTask>();
    if (own == nullptr || own->job->spec().ephemeral) return true;
    const std::shared_ptr<Job>& job = own->job;
    if (all || queued_at_last_sweep_.contains(job->id())) stale.push_back(job);
    queued.insert(job->id());
    return true;
  });
  queued_at_last_sweep_ = std::move(queued);
  for (const auto& job : stale) {
    HandBack(*job);
    queued_at_last_sweep_.erase(job->id());
    fasts_until_ = DeadlineAfter(kEveryNodeHasLooked);
  }
}

}  // namespace cleave
