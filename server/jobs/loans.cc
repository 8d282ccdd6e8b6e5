#include "server/jobs/loans.h"

#include <ranges>
#include <utility>

#include "server/jobs/results.h"

namespace cleave {
namespace {

// A job that is over sooner gains nothing from other nodes.
constexpr auto kFirstStep = std::chrono::milliseconds(10);
constexpr auto kStepInterval = std::chrono::milliseconds(250);

void CopyLog(Store& store, JobId part, Job& job) {
  for (LogChunk next;;) {
    const std::vector<LogChunk> chunks = store.ReadLog(part, next.attempt, next.offset);
    if (chunks.empty()) return;
    for (const LogChunk& chunk : chunks) job.Log(chunk.text);
    next = {chunks.back().attempt, chunks.back().offset + chunks.back().text.size()};
  }
}

}  // namespace

bool Loans::ArePossible(const Job& job) {
  return job.services().shared && !job.spec().ephemeral && job.spec().part_of == 0;
}

std::shared_ptr<Loans> Loans::Start(std::shared_ptr<Job> job, std::shared_ptr<Lender> lender,
                                    bool pieces) {
  auto loans = std::make_shared<Loans>(std::move(job), std::move(lender), pieces);
  loans->Tick(kFirstStep);
  return loans;
}

void Loans::RecallOne() {
  const Lock lock(mutex_);
  for (const auto& [tag, part] : parts_ | std::views::reverse) {
    if (part.id == 0 || part.state != State::kQueued) continue;
    job_->services().inbox.Recall(part.id);
    return;
  }
}

void Loans::Close() {
  // Released outside the lock: this may be the lender's last use.
  std::shared_ptr<Lender> lender;
  const Lock lock(mutex_);
  lender.swap(lender_);
  // A part with no id yet is cancelled by whoever claims it and finds this attempt over.
  for (const auto& [tag, part] : std::exchange(parts_, {})) {
    if (part.id != 0 && !IsFinal(part.state)) job_->services().inbox.Cancel(part.id);
  }
}

void Loans::Join() { const Lock step(step_mutex_); }

void Loans::OnRecord(uint64_t tag, const JobRecord& record, bool /*more*/) {
  Lock lock(mutex_);
  const auto found = parts_.find(tag);
  if (found == parts_.end()) return;
  Part& part = found->second;
  part.id = record.id;
  part.state = record.status.state;
  part.error = record.status.failure.message;
  if (IsFinal(part.state)) Wake(lock);
}

void Loans::OnRefusal(uint64_t tag, const Refusal& /*refusal*/) {
  const Lock lock(mutex_);
  if (const auto found = parts_.find(tag); found != parts_.end()) {
    found->second.state = State::kCancelled;
  }
}

void Loans::Tick(Duration delay) {
  job_->services().timer.After(delay, [self = shared_from_this()] {
    Lock lock(self->mutex_);
    if (!self->lender_) return;
    self->Wake(lock);
    self->Tick(kStepInterval);
  });
}

void Loans::Wake(Lock& lock) {
  const bool queue = !std::exchange(step_queued_, true);
  lock.unlock();
  if (!queue) return;
  job_->services().errands.Continue([self = shared_from_this()] {
    const Lock step(self->step_mutex_);
    try {
      self->Step();
    } catch (...) {
      self->job_->StopAttempt(OutcomeOf(std::current_exception()));
    }
  });
}

void Loans::Step() {
  Services& services = job_->services();
  Lock lock(mutex_);
  step_queued_ = false;
  const std::shared_ptr<Lender> lender = lender_;
  if (!lender) return;
  lock.unlock();
  const Duration patience = lender->Patience();

  lock.lock();
  std::vector<uint64_t> ended;
  for (const auto& [tag, part] : parts_) {
    if (IsFinal(part.state)) ended.push_back(tag);
    if (part.id != 0 && part.state == State::kQueued && Clock::now() - part.offered > patience) {
      services.inbox.Recall(part.id);
    }
  }
  for (const uint64_t tag : ended) {
    const auto part = parts_.extract(tag);
    if (!part) return;
    lock.unlock();
    Collect(*lender, part.mapped());
    lock.lock();
  }

  // For each thread elsewhere, one part to run and one to take next.
  const size_t nodes = services.nodes;
  const size_t width = job_->station().pool.width();
  while (lender_ && services.phase == Phase::kServing && parts_.size() < 2 * (nodes - 1) * width) {
    lock.unlock();
    std::vector<Item> items = lender->Lend(nodes * width);
    if (items.empty()) return;
    Offer(std::move(items));
    lock.lock();
  }
}

void Loans::Collect(Lender& lender, const Part& part) {
  Store& store = job_->services().store;
  std::vector<Item> unfinished;
  auto next = part.items.begin();
  if (part.id != 0) {
    CopyLog(store, part.id, *job_);
    ForEachRun(store, part.id, [&](ItemRun& run) {
      const auto first = part.items.begin() + run.first;
      unfinished.insert(unfinished.end(), next, first);
      next = first + run.count;
      run.first = first->index;
      run.packed = Readable(store, std::move(run.packed));
      lender.Receive(std::move(run));
    });
  }
  unfinished.insert(unfinished.end(), next, part.items.end());
  // What ended the part for good, such as a third crash, ends the job.
  if (!unfinished.empty() && part.state != State::kCancelled) {
    job_->StopAttempt({Ending::kFailed, {part.error}});
  }
  lender.Return(part.items.size(), std::move(unfinished));
}

void Loans::Offer(std::vector<Item> items) {
  Services& services = job_->services();
  const JobSpec& spec = job_->spec();
  JobRecord record{.spec = std::make_shared<const JobSpec>(
                       JobSpec{.kind = spec.kind,
                               .pool = spec.pool + std::string(kPartsSuffix),
                               .params = spec.params,
                               .retries = pieces_ ? 0 : job_->rules().retries,
                               .batch = true,
                               .item_count = items.size(),
                               .part_of = job_->id(),
                               .part_of_attempt = attempt_,
                               .pieces = pieces_}),
                   .status = {.progress = {.total = items.size()}, .create_time = Now()}};
  Refusing([&] {
    ItemWriter packed(services.scratch_dir);
    for (const Item& item : items) packed.Add(item.input);
    record.input = packed.Finish();
    services.store.Save(record.input);
  });

  Lock lock(mutex_);
  const uint64_t tag = next_tag_++;
  parts_[tag] = {.items = std::move(items), .offered = Clock::now()};
  lock.unlock();
  services.inbox.Arrive(
      JobList{std::make_shared<Job>(services, std::move(record), job_->shared_route(),
                                    Reply{shared_from_this(), tag, Interest::kChanges})});
}

}  // namespace cleave
