// The way into a pool's queue and out of it, and the rejection policies. For any thread, except
// that only the clerk admits durable jobs.
#pragma once

#include <chrono>
#include <memory>

#include "server/jobs/job.h"

namespace cleave {

// A pool's queue holds no more durable jobs than this in memory; the rest stay in the store.
inline constexpr size_t kMaxQueuedInMemory = 20'000;

enum class Admission {
  // Queued, running, or ended as discarded.
  kAccepted,
  // The client has been told.
  kRefused,
  // To be offered again when there may be room.
  kBlocked,
};

// `again` is for a job that was blocked and is now first in line.
Admission Admit(const std::shared_ptr<Job>& job, bool again = false);

// Whether no job is lined up outside the pool's queue, which may then decide on a new one alone.
bool NoneAhead(const Station& station);

// Offers a job to its pool's executor, and applies no policy.
bool TryEnqueue(const std::shared_ptr<Job>& job);

// Job::Stop, which also frees the job's place in the queue.
void StopJob(Job& job, Outcome outcome);

// Moves a durable job from its pool's queue, if it is still there, to the store's backlog.
void HandBack(Job& job);

Outcome Discarded(std::string_view pool, Rejection policy);

// How long the oldest queued job has waited.
std::chrono::nanoseconds OldestWait(Station& station);

}  // namespace cleave
