#include "server/jobs/job.h"

#include <algorithm>
#include <utility>

namespace cleave {
namespace {

constexpr auto kReportDelay = std::chrono::milliseconds(50);

// A part's work is counted by the job that it belongs to.
Tally::Line TallyFor(const JobRecord& record, Tally::Line tally) {
  return record.spec->part_of == 0 ? tally : Tally::Line();
}

std::shared_ptr<Outbox> OutboxFor(const JobRecord& record) {
  return record.spec->batch ? std::make_shared<Outbox>(record.status.progress) : nullptr;
}

}  // namespace

Job::Job(Services& services, JobRecord&& record, std::shared_ptr<const Route> route, Reply&& reply)
    : services_(services),
      route_(std::move(route)),
      tally_(TallyFor(record, route_->tally)),
      outbox_(OutboxFor(record)),
      record_(std::move(record)),
      reply_(std::move(reply)),
      uncounted_(true),
      unwritten_(true),
      clerk_knows_(true) {}

Job::Job(Services& services, JobRecord&& record, std::shared_ptr<const Route> route,
         Tally::Line tally)
    : services_(services),
      route_(std::move(route)),
      tally_(TallyFor(record, tally)),
      outbox_(OutboxFor(record)),
      record_(std::move(record)) {}

Rules Job::rules() const {
  if (!route_) return {};
  return {
      .retries = spec().retries.value_or(route_->retries),
      .retry_delay = route_->jobs.retry_delay,
      .on_interrupt = spec().ephemeral ? OnInterrupt::kFail : route_->on_interrupt,
      // A large input can exhaust the memory, however pure the kind.
      .harmless = route_->info.pure && input().size <= kMemoryLimit && spec().input_from.empty()};
}

State Job::state() const {
  const Lock lock(mutex_);
  return record_.status.state;
}

Time Job::queue_time() const {
  const Lock lock(mutex_);
  return record_.status.queue_time();
}

void Job::Refuse(const Refusal& refusal) {
  // An ephemeral job's call may end at this moment. A final state keeps that Stop from counting the
  // job and answering again.
  Lock lock(mutex_);
  record_.status.state = State::kDiscarded;
  const Reply reply = std::exchange(reply_, {});
  services_.store.Discard(record_.input);
  lock.unlock();
  reply.Refuse(refusal);
}

void Job::Accept() {
  Lock lock(mutex_);
  if (!uncounted_) return;
  Count(record_.status.state);
  Changed(lock);
}

bool Job::Start() {
  Lock lock(mutex_);
  JobStatus& status = record_.status;
  if (status.state != State::kQueued || released_) return false;
  Begin(status);
  if (!outbox_) status.progress = {};
  Moved(lock, State::kQueued);
  return true;
}

void Job::AwaitSync() {
  const auto synced = std::make_shared<Event>();
  const std::stop_callback give_up(stop_token(), [&] { synced->Set(); });
  Lock lock(mutex_);
  synced_ = synced;
  Changed(lock);
  synced->Wait();
}

void Job::LimitTime(std::chrono::nanoseconds timeout) {
  const Lock lock(mutex_);
  time_limit_ = services_.timer.After(timeout, [self = shared_from_this(), timeout, n = attempt()] {
    Lock relock(self->mutex_);
    if (self->record_.status.state == State::kRunning && self->attempt() == n) {
      self->AskToStop(relock, TimedOutAfter(timeout));
    }
  });
}

std::stop_token Job::stop_token() {
  const Lock lock(mutex_);
  if (!stop_source_.stop_possible()) {
    stop_source_ = {};
    if (stop_reason_) stop_source_.request_stop();
  }
  return stop_source_.get_token();
}

void Job::Log(std::string_view text) {
  if (spec().ephemeral) return;
  {
    const Lock lock(mutex_);
    if (!log_) log_ = std::make_unique<LogBuffer>(attempt(), route_->jobs.limits.log_size);
    log_->Append(text);
  }
  ReportSoon();
}

void Job::Advance(uint64_t bytes, uint64_t total) {
  {
    const Lock lock(mutex_);
    Progress& progress = record_.status.progress;
    progress.total = total;
    progress.done = std::min(total, progress.done + bytes);
    // The end of the job, which is about to be reported, says as much.
    if (progress.done == total) return;
  }
  ReportSoon();
}

void Job::Report() {
  Lock lock(mutex_);
  if (record_.status.state == State::kRunning) Changed(lock);
}

void Job::ReportSoon() {
  if (report_scheduled_.load() || report_scheduled_.exchange(true)) return;
  services_.timer.After(kReportDelay, [weak = weak_from_this()] {
    if (const auto self = weak.lock()) {
      self->report_scheduled_ = false;
      self->Report();
    }
  });
}

std::optional<Duration> Job::Finish(Outcome outcome) {
  Lock lock(mutex_);
  JobStatus& status = record_.status;
  if (time_limit_) services_.timer.Cancel(*std::exchange(time_limit_, std::nullopt));
  stop_source_ = std::stop_source(std::nostopstate);
  if (const auto stop = std::move(stop_reason_); stop && Overrides(*stop, outcome)) {
    services_.store.Discard(outcome.output);
    outcome = std::move(*stop);
  }
  if (outcome.ending == Ending::kShutdown && spec().ephemeral) {
    std::exchange(reply_, {}).Refuse(ShuttingDown());
  }

  Rules rules = this->rules();
  if (outbox_) rules.retries = 0;
  const uint32_t failures = status.failures;
  Conclude(status, std::move(outcome), rules);
  std::optional<Duration> delay;
  if (!IsFinal(status.state)) {
    if (status.failures > failures) tally_.CountRetry();
    if (spec().ephemeral) delay = status.wake_time - Now();
    released_ = !spec().ephemeral;
  }
  Moved(lock, State::kRunning);
  return delay;
}

bool Job::Stop(Outcome outcome) {
  Lock lock(mutex_);
  const State state = record_.status.state;
  if (IsFinal(state)) return false;
  if (state == State::kRunning) {
    AskToStop(lock, std::move(outcome));
    return false;
  }
  if (outcome.ending == Ending::kShutdown) {
    if (!spec().ephemeral) {
      released_ = true;
      Changed(lock);
      return state == State::kQueued && route_;
    }
    std::exchange(reply_, {}).Refuse(ShuttingDown());
  }
  Finalize(record_.status, std::move(outcome));
  Moved(lock, state);
  return state == State::kQueued && route_;
}

void Job::StopAttempt(Outcome outcome) {
  Lock lock(mutex_);
  if (record_.status.state == State::kRunning) AskToStop(lock, std::move(outcome));
}

bool Job::Requeue() {
  Lock lock(mutex_);
  JobStatus& status = record_.status;
  if (status.state != State::kWaiting) return false;
  status.state = State::kQueued;
  status.wake_time = Now();
  status.wait_reason.clear();
  released_ = !spec().ephemeral;
  Moved(lock, State::kWaiting);
  return true;
}

void Job::Park(std::string reason) {
  Lock lock(mutex_);
  JobStatus& status = record_.status;
  if (IsFinal(status.state)) return;
  status.wake_time = kParked;
  status.wait_reason = std::move(reason);
  released_ = true;
  Moved(lock, std::exchange(status.state, State::kWaiting));
}

void Job::Release() {
  Lock lock(mutex_);
  released_ = true;
  Changed(lock);
}

JobWrite Job::TakeWrite(std::shared_ptr<Event>& synced) {
  const Lock lock(mutex_);
  const bool final = IsFinal(record_.status.state);
  JobWrite write{.record = {.id = record_.id,
                            .claim = record_.claim,
                            .revision = ++record_.revision,
                            .spec = record_.spec},
                 .is_new = std::exchange(unwritten_, false),
                 .release = released_ && !final};
  if (outbox_) write.item_runs = outbox_->TakeAll(record_.status.progress);
  if (log_) log_->MoveTo(write);
  synced = std::move(synced_);
  clerk_knows_ = final || released_;
  if (clerk_knows_) {
    write.record.input = std::move(record_.input);
    write.record.status = std::move(record_.status);
  } else {
    write.record.input = write.is_new ? record_.input : Bytes{.size = record_.input.size};
    write.record.status = record_.status;
  }
  return write;
}

bool Job::settled() const {
  const Lock lock(mutex_);
  return IsSettled();
}

bool Job::AwaitSettled(Deadline deadline) {
  Event settled;
  Lock lock(mutex_);
  if (IsSettled()) return true;
  on_settled_ = &settled;
  lock.unlock();
  settled.Wait(deadline);
  lock.lock();
  on_settled_ = nullptr;
  return IsSettled();
}

void Job::ShedInput() {
  const Lock lock(mutex_);
  if (record_.status.state == State::kQueued && record_.input.size > kHeldInputLimit) {
    // Swapped out, because assigning to a string keeps its buffer.
    std::string().swap(record_.input.data);
    record_.input.file = nullptr;
  }
}

Bytes Job::HandOverBlob() {
  const Lock lock(mutex_);
  Bytes input = record_.input;
  record_.input.file = nullptr;
  return input;
}

void Job::Moved(Lock& lock, State from) {
  if (uncounted_) Count(from);
  tally_.Move(from, record_.status);
  Changed(lock);
}

void Job::Changed(Lock& lock) {
  if (spec().ephemeral) {
    TellClient(lock);
    return;
  }
  if (on_settled_ != nullptr && IsSettled()) on_settled_->Set();
  const bool touch = !std::exchange(clerk_knows_, true);
  lock.unlock();
  if (touch) services_.inbox.Touch(shared_from_this());
}

void Job::TellClient(Lock& lock) {
  if (outbox_) record_.status.progress = outbox_->progress();
  if (IsFinal(record_.status.state)) {
    // A final record no longer changes, so it can be read without the lock.
    const Reply reply = std::move(reply_);
    std::string().swap(record_.input.data);
    record_.input.file = nullptr;
    lock.unlock();
    reply.Tell(record_, /*more=*/station().pool.executor().HasQueuedTasks());
    return;
  }
  if (reply_.interest == Interest::kChanges) {
    reply_.Tell({.spec = record_.spec, .input = {.size = input().size}, .status = record_.status});
  }
  lock.unlock();
}

void Job::AskToStop(Lock& lock, Outcome outcome) {
  // The first reason stands, except that a cancel must prevent any further attempt.
  if (!stop_reason_ || outcome.ending == Ending::kCancelled) {
    stop_reason_ = std::make_unique<Outcome>(std::move(outcome));
  }
  std::stop_source source = stop_source_;
  lock.unlock();
  source.request_stop();
}

void Job::Count(State state) {
  uncounted_ = false;
  IsFinal(state) ? tally_.CountWhole(record_.status) : tally_.Enter(state);
}

}  // namespace cleave
