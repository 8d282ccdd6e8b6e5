#include "server/jobs/clerk.h"

#include <algorithm>
#include <utility>

#include <spdlog/spdlog.h>

#include "server/jobs/results.h"
#include "server/jobs/runner.h"

namespace cleave {
namespace {

using std::chrono::milliseconds;

constexpr Deadline kAtOnce{};
// Ephemeral jobs make room in a pool without telling the clerk, so it looks.
constexpr milliseconds kBlockedPoll(5);
constexpr milliseconds kBacklogPoll(50);
constexpr milliseconds kFailurePause(200);
constexpr milliseconds kSpaceInterval(50);
constexpr milliseconds kUpkeepInterval(1000);

}  // namespace

Clerk::Clerk(Services& services, Routing& routing)
    : services_(services),
      routing_(routing),
      journal_(services.store),
      intake_(services.store, journal_),
      feeder_(services, routing, journal_) {
  thread_ = Thread({.name = "clerk"}, [this, first = Round(kAtOnce)] {
    for (Deadline next = first; !stopping_;) next = Round(next);
  });
}

Clerk::~Clerk() {
  services_.inbox.Post([this] { stopping_ = true; });
}

void Clerk::Call(FunctionRef<void()> call) {
  Event done;
  std::exception_ptr error;
  services_.inbox.Post([&] {
    try {
      call();
    } catch (...) {
      error = std::current_exception();
    }
    done.Set();
  });
  done.Wait();
  if (error) std::rethrow_exception(error);
}

void Clerk::Follow(JobId id, Reply reply) {
  services_.inbox.Post([this, id, reply = std::move(reply)] {
    try {
      journal_.Follow(GetJob(services_.store, id), reply);
    } catch (...) {
      reply.Refuse(CurrentRefusal());
    }
  });
}

void Clerk::Cancel(JobId id, Reply reply) {
  reply.interest = Interest::kResult;
  services_.inbox.Post([this, id, reply = std::move(reply)] {
    try {
      if (const auto failure = health_.failure()) throw Refusal(*failure);
      const JobRecord stored = GetJob(services_.store, id);
      if (!IsFinal(stored.status.state)) feeder_.Cancel(id);
      journal_.Follow(stored, reply);
    } catch (...) {
      reply.Refuse(CurrentRefusal());
    }
  });
}

void Clerk::Halt() {
  Call([&] {
    for (const auto& job : journal_.held()) StopJob(*job, ShutdownOutcome());
  });
}

void Clerk::Close() {
  // The round of the first call commits the changes that were posted before it.
  Call([] {});
  Call([&] { journal_.Close(ShuttingDown()); });
}

std::optional<Refusal> Clerk::problem() const {
  return services_.phase == Phase::kServing ? health_.problem() : ShuttingDown();
}

Deadline Clerk::Round(Deadline wait_until) {
  Inbox::Mail mail = services_.inbox.Take(wait_until);
  for (auto& job : mail.changed) journal_.Add(std::move(job));
  for (const auto& call : mail.calls) call();
  intake_.Process(std::move(mail.arrivals), problem());

  Deadline next = failing_until_.value_or(kAtOnce);
  if (!failing_until_ || Clock::now() >= *failing_until_) {
    try {
      feeder_.Recover();
      if (!journal_.empty() || failing_until_) Commit();
      next = Feed();
      if (std::exchange(failing_until_, std::nullopt)) health_.SetFailure(std::nullopt);
    } catch (...) {
      health_.SetFailure(CurrentRefusal());
      failing_until_ = next = DeadlineAfter(kFailurePause);
    }
  }
  KeepHouse();
  if (intake_.has_deferred()) return kAtOnce;
  return std::min(
      {next, next_upkeep_, intake_.has_blocked() ? DeadlineAfter(kBlockedPoll) : kNever});
}

void Clerk::Commit() {
  const Deadline start = Clock::now();
  try {
    const size_t writes = journal_.Commit();
    health_.CountCommit(Clock::now() - start, writes);
  } catch (...) {
    health_.CountFailedCommit();
    throw;
  }
}

Deadline Clerk::Feed() {
  if (!journal_.empty()) return kAtOnce;
  if (services_.phase != Phase::kServing) return kNever;
  const Time now = Now();
  // What a crash cut off is older than the backlog, so it returns to the queue first.
  if (feeder_.DecideDueJobs(now)) return kAtOnce;
  const Duration until_wake = std::min(journal_.NextWake(now), now + kUpkeepInterval) - now;
  return DeadlineAfter(feeder_.FillPools() ? std::min<Duration>(until_wake, kBacklogPoll)
                                           : until_wake);
}

void Clerk::KeepHouse() {
  const Deadline now = Clock::now();
  if (now < std::min(next_space_check_, next_upkeep_)) return;
  const JobConfig jobs = routing_.catalog()->config().jobs;
  try {
    if (now >= next_space_check_) {
      next_space_check_ = now + kSpaceInterval;
      health_.SetSpace(services_.store.Space(), jobs.limits);
    }
    if (now < next_upkeep_) return;
    next_upkeep_ = now + kUpkeepInterval;
    journal_.DropGoneFollowers();
    routing_.Reap();
    const auto cutoff = std::chrono::time_point_cast<Time::duration>(Now() - jobs.retention);
    if (services_.store.writer().Tidy(cutoff)) next_upkeep_ = now;
  } catch (const std::exception& error) {
    if (!failing_until_) spdlog::warn("cannot tidy the store: {}", error.what());
  }
}

}  // namespace cleave
