#include "server/jobs/clerk.h"

#include <algorithm>
#include <utility>

#include <spdlog/spdlog.h>

#include "cleave/base/errors.h"
#include "server/jobs/results.h"
#include "server/jobs/runner.h"

namespace cleave {
namespace {

using std::chrono::milliseconds;

constexpr Deadline kAtOnce{};
// Ephemeral jobs make room in a pool without telling the clerk, so it looks.
constexpr milliseconds kBlockedPoll(5);
constexpr milliseconds kBacklogPoll(50);
// Other nodes do not tell it either.
constexpr milliseconds kFollowerPoll(10);
constexpr milliseconds kViewLifetime(2);
constexpr milliseconds kFailurePause(200);
constexpr milliseconds kSpaceInterval(50);
constexpr milliseconds kUpkeepInterval(1000);
constexpr milliseconds kLargestIgnoredStep(1000);

}  // namespace

Clerk::Clerk(Services& services, Routing& routing)
    : services_(services),
      routing_(routing),
      sharing_(services.store.writer().sharing()),
      journal_(services.store, followers_),
      intake_(services, journal_, followers_),
      custody_(services, routing, journal_),
      feeder_(services, routing, custody_) {
  thread_ = Thread({.name = "clerk", .responsive = true}, [this, first = Round(kAtOnce)] {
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
    error = ThrownBy(call);
    done.Set();
  });
  done.Wait();
  if (error) std::rethrow_exception(error);
}

void Clerk::Follow(JobId id, Reply reply) {
  services_.inbox.Post([this, id, reply = std::move(reply)] {
    try {
      followers_.Follow(GetJob(services_.store, id), reply);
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
      if (!IsFinal(stored.status.state)) custody_.Cancel(id);
      followers_.Follow(stored, reply);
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
  if (sharing_) {
    for (const JobId id : sharing_->KeepLease()) journal_.Lose(id);
    services_.nodes = std::max<size_t>(sharing_->nodes(), 1);
  }
  for (const auto& call : mail.calls) call();
  TryStore([&] { CatchUp(mail); });
  intake_.Process(std::move(mail.arrivals), problem());

  Deadline next;
  const bool worked = TryStore([&] {
    if (!journal_.empty() || failing_until_) Commit();
    services_.throttle.Reset();
    next = Feed();
  });
  if (worked && std::exchange(failing_until_, std::nullopt)) health_.SetFailure(std::nullopt);
  KeepHouse();
  if (intake_.has_deferred()) return kAtOnce;
  return std::min({failing_until_.value_or(next), next_upkeep_,
                   intake_.has_blocked() ? DeadlineAfter(kBlockedPoll) : kNever});
}

bool Clerk::TryStore(FunctionRef<void()> step) {
  if (failing_until_ && Clock::now() < *failing_until_) return false;
  try {
    step();
    return true;
  } catch (...) {
    health_.SetFailure(CurrentRefusal());
    failing_until_ = DeadlineAfter(kFailurePause);
    return false;
  }
}

// Learns what has happened in the store that was not this thread's doing.
void Clerk::CatchUp(const Inbox::Mail& mail) {
  custody_.Recover();
  if (!sharing_ || failing_until_) return;
  custody_.RepeatLostCancels();
  custody_.Recall(mail.recalls);
  for (const JobId part : mail.cancels) custody_.Cancel(part);
  const bool serving = services_.phase == Phase::kServing;
  feeder_.HandBackStale(!serving);

  const Deadline now = Clock::now();
  if (now >= next_look_) {
    routing_.SetPaused(services_.store.writer().PausedPools());
    // Admission goes by the length of the backlog.
    if (serving && !mail.arrivals.empty()) feeder_.FillPools();
    next_look_ = DeadlineAfter(kViewLifetime);
  }
  if (now >= next_poll_ && !followers_.empty()) {
    followers_.Poll(*sharing_, [&](JobId id) { return journal_.Find(id) != nullptr; });
    // However many follow, polling takes a small share of this thread.
    next_poll_ = DeadlineAfter(std::max<Duration>(kFollowerPoll, 4 * (Clock::now() - now)));
  }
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
  Duration pause = kUpkeepInterval;
  if (services_.phase == Phase::kServing) {
    const Time now = Now();
    // A clock that is set back would add its step to every retry's delay, so those end now.
    const Time before = std::exchange(last_fed_, now);
    const Time due_by = now + kLargestIgnoredStep < before ? before + std::chrono::years(1) : now;
    // What a crash cut off is older than the backlog, so it returns to the queue first.
    if (custody_.DecideDueJobs(due_by)) return kAtOnce;
    pause = std::min(journal_.NextWake(now), now + kUpkeepInterval) - now;
    if (feeder_.FillPools()) pause = std::min<Duration>(pause, kBacklogPoll);
  }
  if (sharing_)
    pause = std::min<Duration>(pause, followers_.empty() ? kBacklogPoll : kFollowerPoll);
  return DeadlineAfter(pause);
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
    followers_.DropGone();
    routing_.Reap();
    const auto cutoff = std::chrono::time_point_cast<Time::duration>(Now() - jobs.retention);
    if (services_.store.writer().Tidy(cutoff)) next_upkeep_ = now;
  } catch (const std::exception& error) {
    if (!failing_until_) spdlog::warn("cannot tidy the store: {}", error.what());
  }
}

}  // namespace cleave
