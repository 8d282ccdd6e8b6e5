#include "server/jobs/batch_run.h"

#include <algorithm>
#include <utility>

#include "cleave/base/errors.h"
#include "cleave/base/scope_exit.h"
#include "server/jobs/job_work.h"

namespace cleave {
namespace {

// A group grows while it takes less than this, so a slow item holds few others up.
constexpr auto kGroupTime = std::chrono::milliseconds(1);
constexpr size_t kMaxGroup = 256;
constexpr size_t kMaxDelayedItems = 10'000;
constexpr auto kBackedUpPause = std::chrono::milliseconds(5);

}  // namespace

void BatchRun::Run(std::shared_ptr<Job> job, Bytes input) {
  const auto run = std::make_shared<BatchRun>(std::move(job), std::move(input));
  Refusing([&] { run->results_.Recover(run->fresh_); });
  if (Loans::ArePossible(*run->job_)) {
    const Lock lock(run->mutex_);
    run->loans_ = Loans::Start(run->job_, run, false);
  }
  ++run->job_->station().batches;
  // A batch with no lane on a thread has nobody else to notice a stop.
  run->on_stop_.emplace(run->stop_, [weak = run->weak_from_this()] {
    if (const auto self = weak.lock()) {
      Lock lock(self->mutex_);
      self->Review(lock);
    }
  });
  run->RunLane(1);
}

BatchRun::BatchRun(std::shared_ptr<Job> job, Bytes input)
    : job_(std::move(job)),
      pool_(job_->station().pool),
      rules_(job_->rules()),
      stop_(job_->stop_token()),
      results_(*job_),
      fresh_(std::move(input), job_->spec().item_count) {}

void BatchRun::RunLane(size_t group_size) {
  // A group shares one stop token, so items with a time limit each go alone.
  const bool groups = job_->route().info.groups && !job_->route().timeout;
  std::vector<Item> items;
  Lock lock(mutex_);
  --waiting_lanes_;
  ++active_lanes_;
  try {
    for (bool turn_over = false; !stop_.stop_requested();) {
      if (turn_over) {
        if (!returned_.empty() || MayTakeFresh()) StartLane(lock, group_size);
        break;
      }
      Take(group_size, items);
      if (items.empty()) break;
      Widen(lock);
      lock.unlock();
      const Deadline quick = groups ? DeadlineAfter(kGroupTime) : kNever;
      RunItems(items);
      if (groups) {
        group_size = std::clamp<size_t>(Clock::now() < quick ? group_size * 2 : group_size / 2, 1,
                                        kMaxGroup);
      }
      turn_over = pool_.ShouldGiveWay();
      lock.lock();
      ran_ += items.size();
    }
  } catch (...) {
    if (lock) lock.unlock();
    job_->StopAttempt(OutcomeOf(std::current_exception()));
    lock.lock();
  }
  --active_lanes_;
  Review(lock);
}

void BatchRun::RunItems(std::span<const Item> items) {
  const auto timeout = job_->route().timeout;
  if (!timeout) {
    RunGroup(items, stop_, OutcomeOf);
    return;
  }
  std::stop_source item_stop;
  const auto stop_item = [item_stop]() mutable { item_stop.request_stop(); };
  const std::stop_callback with_batch(stop_, stop_item);
  Timer& timer = job_->services().timer;
  const Timer::Ticket limit = timer.After(*timeout, stop_item);
  const ScopeExit cancel_limit([&] { timer.Cancel(limit); });
  RunGroup(items, item_stop.get_token(), [&](const std::exception_ptr& error) {
    return item_stop.stop_requested() ? TimedOutAfter(*timeout) : OutcomeOf(error);
  });
}

void BatchRun::RunGroup(std::span<const Item> items, const std::stop_token& stop,
                        FunctionRef<Outcome(const std::exception_ptr&)> explain) {
  size_t settled = 0;
  const auto run = [&](std::span<Work* const> works) {
    const auto done = [&](const std::exception_ptr& error) {
      auto& work = static_cast<JobWork&>(*works[settled]);
      const Item& item = items[settled++];
      try {
        Settle(item, error ? explain(error) : Outcome{.output = work.TakeOutput()});
      } catch (...) {
        job_->StopAttempt(OutcomeOf(std::current_exception()));
      }
    };
    Kind& kind = *job_->route().kind;
    if (job_->spec().pieces) {
      done(ThrownBy([&] { kind.RunPiece(*works[0]); }));
    } else {
      kind.RunGroup(works, done);
    }
  };
  if (items.size() == 1) {
    JobWork work(*job_, items[0].input, items[0].failures + 1, &stop);
    run(std::array<Work*, 1>{&work});
  } else {
    std::deque<JobWork> group;
    std::vector<Work*> works;
    works.reserve(items.size());
    for (const Item& item : items) {
      works.push_back(&group.emplace_back(*job_, item.input, item.failures + 1, &stop));
    }
    run(works);
  }
  if (settled == items.size()) return;
  const Lock lock(mutex_);
  returned_.insert(returned_.begin(), items.begin() + settled, items.end());
}

void BatchRun::Settle(Item item, const Outcome& outcome) {
  // An item that the batch's stop cut short has no result, and a later attempt runs it again.
  if (outcome.ending != Ending::kSucceeded && stop_.stop_requested()) return;
  if (outcome.ending == Ending::kStoreFailed) {
    job_->StopAttempt(outcome);
    return;
  }
  if (!rules_.AllowRetry(outcome, item.failures + 1)) {
    results_.Record(item, outcome);
    return;
  }
  ++item.failures;
  job_->tally().CountRetry();
  const Lock lock(mutex_);
  ++delayed_;
  job_->services().timer.After(rules_.Backoff(item.failures), [self = shared_from_this(), item] {
    Lock relock(self->mutex_);
    --self->delayed_;
    self->returned_.push_back(item);
    self->Review(relock);
  });
}

void BatchRun::Take(size_t count, std::vector<Item>& items) {
  items.clear();
  // Towards the end, leave some for the other lanes.
  count =
      std::min<uint64_t>(count, 1 + (fresh_.remaining() + returned_.size()) / (2 * pool_.width()));
  for (; items.size() < count && !returned_.empty(); returned_.pop_front()) {
    items.push_back(returned_.front());
  }
  while (items.size() < count && MayTakeFresh()) items.push_back(fresh_.Next());
}

bool BatchRun::MayTakeFresh() const {
  return fresh_.remaining() > 0 && delayed_ < kMaxDelayedItems && !results_.backed_up();
}

void BatchRun::StartLane(Lock& lock, size_t group_size) {
  ++waiting_lanes_;
  lock.unlock();
  pool_.Continue([self = shared_from_this(), group_size] { self->RunLane(group_size); });
  lock.lock();
}

// One lane at a time, each started by the last, so that few items need few threads.
void BatchRun::Widen(Lock& lock) {
  if (waiting_lanes_ == 0 && active_lanes_ < pool_.Reach() &&
      (!returned_.empty() || MayTakeFresh())) {
    StartLane(lock, 1);
  }
}

void BatchRun::Review(Lock& lock) {
  if (ended_) return;
  const bool done = fresh_.remaining() == 0 && returned_.empty() && delayed_ + lent_ == 0;
  if (done || stop_.stop_requested()) {
    if (active_lanes_ > 0) return;
    ended_ = true;
    const std::shared_ptr<Loans> loans = std::move(loans_);
    lock.unlock();
    if (loans) loans->Close();
    --job_->station().batches;
    job_->Finish(results_.Verdict());
    return;
  }
  Widen(lock);
  if (waiting_lanes_ == 0 && fresh_.remaining() > 0 && !std::exchange(review_scheduled_, true)) {
    job_->services().timer.After(kBackedUpPause, [self = shared_from_this()] {
      Lock relock(self->mutex_);
      self->review_scheduled_ = false;
      if (self->active_lanes_ == 0) self->Review(relock);
    });
  }
}

}  // namespace cleave
