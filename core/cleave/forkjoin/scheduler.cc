#include "cleave/forkjoin/scheduler.h"

#include <algorithm>
#include <stdexcept>
#include <string>
#include <utility>

#include "cleave/base/cpus.h"
#include "cleave/base/scope_exit.h"

namespace cleave::internal {
namespace {

// How long a thread looks for work before it sleeps: about what sleeping and waking would cost.
constexpr Duration kSearchTime = std::chrono::microseconds(50);
// How long a thief waits for an owner to publish, before it interrupts every core instead.
constexpr Duration kPatience = std::chrono::microseconds(10);
// Between two looks at the deques, each of which takes cache lines from their owners.
constexpr int kPausesPerRound = 16;

bool MayHelp(const Worker& victim, const Job* job) { return job == nullptr || victim.job() == job; }

Frame* TrySteal(Worker& victim, const Job* job, Deadline now) {
  Deque& deque = victim.deque();
  if (!deque.HasPublic()) {
    // One with an empty deque is asked too, since it may be making plain calls of its forks.
    if (victim.job() == nullptr) return nullptr;
    if (victim.AskForWork(now) < kPatience || deque.size() <= 0) return nullptr;
    deque.Expose();
  }
  return deque.Steal(job);
}

}  // namespace

Scheduler::Scheduler(ForkJoinOptions options)
    : options_(std::move(options)), fence_(options_.use_membarrier) {
  try {
    SetParallelism(options_.parallelism == 0 ? UsableCpus() : options_.parallelism);
  } catch (...) {
    StopThreads();
    throw;
  }
}

Scheduler::~Scheduler() { StopThreads(); }

void Scheduler::Invoke(Body body, const std::stop_token& stop) {
  Member& member = ClaimMember();
  seats_taken_.fetch_add(1);
  const ScopeExit leave([&] {
    member.claimed.store(false, std::memory_order_release);
    ReleaseSeat();
  });
  Job job;
  const std::stop_callback on_stop(stop, [&] { Abort(job, job.root); });
  member.worker.AdoptCurrentStack();
  member.worker.RunRoot(job, body);
}

void Scheduler::Abort(Job& job, Group& group) {
  if (group.aborted.exchange(true)) return;
  job.aborted_groups.fetch_add(1);
  for (Member* member = members_.load(); member != nullptr; member = member->next) {
    if (member->worker.job() == &job) member->worker.Interrupt();
  }
}

void Scheduler::ThreadMain(Member& member) {
  Worker& worker = member.worker;
  worker.AdoptCurrentStack();
  const auto crowded = [this] { return seats_taken_.load() > parallelism_.load(); };
  while (!stopping_.load()) {
    Frame* const frame = Search(worker, nullptr, crowded);
    if (frame == nullptr) {
      SleepUntilNeeded(worker);
      continue;
    }
    if (free_workers_.StopSearching()) WakeFreeWorker();
    member.busy.Start(Clock::now());
    worker.RunStolen(*frame);
    member.busy.Stop(Clock::now());
    free_workers_.StartSearching();
  }
}

void Scheduler::SleepUntilNeeded(Worker& worker) {
  Sleeper& sleeper = worker.sleeper();
  free_workers_.LieDown(sleeper);
  // With no seat taken there is no job, and a new job begins as if it had been asked.
  if (seats_taken_.fetch_sub(1) > 1 && (!HasFreeSeat() || WorkRemainsAfterAsking(nullptr))) {
    WakeFreeWorker();
  }
  while (sleeper.asleep.load() && !stopping_.load()) sleeper.parker.Park();
}

void Scheduler::HelpUntil(Worker& worker, const std::atomic<bool>& done) {
  const auto finished = [&] { return done.load(std::memory_order_acquire); };
  Job& job = *worker.job();
  Sleeper& sleeper = worker.sleeper();
  while (!finished()) {
    job.joiners.StartSearching();
    Frame* frame = nullptr;
    while ((frame = Search(worker, &job, finished)) == nullptr && !finished()) {
      job.joiners.LieDown(sleeper);
      if (!WorkRemainsAfterAsking(&job)) {
        while (sleeper.asleep.load() && !finished()) sleeper.parker.Park();
      }
      job.joiners.GetUp(sleeper);
    }
    if (job.joiners.StopSearching()) WakeHelper(job);
    if (frame != nullptr) worker.RunStolen(*frame);
  }
}

Frame* Scheduler::Search(Worker& thief, const Job* job, FunctionRef<bool()> give_up) {
  // Each thief starts after its own place in the list, which spreads thieves over victims.
  Member* const head = members_.load();
  Member* self = head;
  while (&self->worker != &thief) self = self->next;
  const auto after = [head](const Member* member) { return member->next ? member->next : head; };

  const Deadline start = Clock::now();
  for (Deadline now = start; now - start < kSearchTime && !give_up(); now = Clock::now()) {
    for (Member* victim = after(self); victim != self; victim = after(victim)) {
      if (!MayHelp(victim->worker, job)) continue;
      if (Frame* const frame = TrySteal(victim->worker, job, now)) return frame;
    }
    for (int i = 0; i < kPausesPerRound; ++i) CpuRelax();
  }
  return nullptr;
}

bool Scheduler::WorkRemainsAfterAsking(const Job* job) {
  const Deadline now = Clock::now();
  for (Member* member = members_.load(); member != nullptr; member = member->next) {
    member->worker.AskForWork(now);
  }
  fence_.Heavy();
  for (Member* member = members_.load(); member != nullptr; member = member->next) {
    if (member->worker.deque().size() > 0 && MayHelp(member->worker, job)) return true;
  }
  return false;
}

void Scheduler::WakeHelper(Job& job) {
  if (job.joiners.HasSearcher()) return;
  const auto count = [this] { wakeups_.fetch_add(1, std::memory_order_relaxed); };
  if (job.joiners.HasSleeper() && job.joiners.WakeOne(count)) return;
  WakeFreeWorker();
}

void Scheduler::WakeFreeWorker() {
  if (free_workers_.HasSearcher() || !free_workers_.HasSleeper()) return;
  if (!HasFreeSeat()) {
    starved_.store(true);
    if (!HasFreeSeat()) return;
  }
  free_workers_.WakeOne([this] {
    seats_taken_.fetch_add(1);
    wakeups_.fetch_add(1, std::memory_order_relaxed);
  });
}

void Scheduler::ReleaseSeat() {
  const bool others = seats_taken_.fetch_sub(1) > 1;
  if (others && starved_.load() && HasFreeSeat() && starved_.exchange(false)) WakeFreeWorker();
}

void Scheduler::Block(Worker& worker, FunctionRef<void()> wait) {
  const auto count_blocked = [this](int change) {
    const std::lock_guard lock(threads_mutex_);
    const size_t spares = std::min(blocked_ + change, options_.max_spare_threads);
    if (change > 0) StartThreads(parallelism() + spares);
    blocked_ += change;
    if (options_.on_blocking) options_.on_blocking(spares);
  };
  count_blocked(+1);
  worker.deque().Publish();
  seats_taken_.fetch_sub(1);
  WakeFreeWorker();
  const ScopeExit resume([&] {
    seats_taken_.fetch_add(1);
    count_blocked(-1);
  });
  wait();
}

void Scheduler::SetParallelism(size_t parallelism) {
  if (parallelism == 0 || parallelism > kMaxParallelism) {
    throw std::invalid_argument("pool \"" + options_.name + "\": parallelism (" +
                                std::to_string(parallelism) + ") must be between 1 and " +
                                std::to_string(kMaxParallelism));
  }
  const std::lock_guard lock(threads_mutex_);
  StartThreads(parallelism + std::min(blocked_, options_.max_spare_threads));
  parallelism_.store(parallelism);
  if (seats_taken_.load() > 0) WakeFreeWorker();
}

Scheduler::Member& Scheduler::ClaimMember() {
  for (Member* member = members_.load(); member != nullptr; member = member->next) {
    if (!member->claimed.load(std::memory_order_relaxed) &&
        !member->claimed.exchange(true, std::memory_order_acquire)) {
      return *member;
    }
  }
  auto* const member = new Member(*this, fence_);
  member->next = members_.load();
  while (!members_.compare_exchange_weak(member->next, member)) {
  }
  return *member;
}

// A thread begins asleep, so that a new pool is idle from the start.
void Scheduler::StartThreads(size_t count) {
  while (threads_.size() < count) {
    Member& member = ClaimMember();
    Sleeper& sleeper = member.worker.sleeper();
    sleeper.asleep.store(true);
    const auto body = [this, &member, &sleeper] {
      while (sleeper.asleep.load() && !stopping_.load()) sleeper.parker.Park();
      ThreadMain(member);
    };
    try {
      threads_.reserve(count);
      threads_.push_back(StartPoolThread(options_.thread_factory, options_.name + "-fj",
                                         threads_.size() + 1, options_.stack_size, body));
    } catch (...) {
      sleeper.asleep.store(false);
      member.claimed.store(false, std::memory_order_release);
      throw;
    }
    thread_count_.store(threads_.size());
    free_workers_.StartSearching();
    free_workers_.LieDown(sleeper);
  }
}

void Scheduler::StopThreads() {
  stopping_.store(true);
  for (Member* member = members_.load(); member != nullptr; member = member->next) {
    member->worker.sleeper().parker.Unpark();
  }
  threads_.clear();
  for (Member* member = members_.load(); member != nullptr;) {
    delete std::exchange(member, member->next);
  }
}

ForkJoinStats Scheduler::Stats() const {
  ForkJoinStats stats{.parallelism = parallelism(),
                      .threads = thread_count_.load(),
                      .wakeups = wakeups_.load(std::memory_order_relaxed),
                      .membarriers = fence_.membarriers()};
  for (const Member* member = members_.load(); member != nullptr; member = member->next) {
    if (member->busy.running()) ++stats.active_threads;
    stats.busy_time += member->busy.Read();
    stats.steals += member->worker.steals();
  }
  return stats;
}

}  // namespace cleave::internal
