#include "server/jobs/convoy.h"

#include <mutex>
#include <utility>

#include "server/jobs/route_work.h"

namespace cleave {
namespace {

// Nobody could read its log or its progress.
class ConvoyWork final : public RouteWork {
 public:
  ConvoyWork(const Services& services, const Route& route, const JobSpec& spec,
             std::string_view input, const std::stop_source& stop)
      : RouteWork(services, route, spec, input), stop_(stop) {}
  ~ConvoyWork() { AbandonTasks(); }

  void Log(std::string_view /*text*/) override {}
  void Advance(uint64_t /*bytes*/) override {}
  std::stop_token stop_token() const override { return stop_.get_token(); }
  std::string job_id() const override { return ""; }
  uint32_t attempt() const override { return 1; }

 private:
  const std::stop_source& stop_;
};

}  // namespace

bool Convoy::Suits(const JobSpec& spec, const Route& route) {
  return spec.ephemeral && !spec.batch && !spec.timeout && !route.timeout &&
         spec.retries.value_or(route.retries) == 0;
}

Convoy::Convoy(Services& services, const JobSpec& spec, std::shared_ptr<const Route> route,
               std::span<const JobView> jobs, std::shared_ptr<Listener> listener)
    : services_(services),
      spec_(std::make_shared<const JobSpec>(spec)),
      route_(std::move(route)),
      listener_(std::move(listener)) {
  size_t size = 0;
  for (const JobView& job : jobs) size += job.input.size();
  inputs_.resize(size);
  members_.reserve(jobs.size());
  char* at = inputs_.data();
  for (const JobView& job : jobs) {
    members_.push_back({job.tag, {at, job.input.size()}});
    at += job.input.copy(at, job.input.size());
  }
}

size_t Convoy::Launch() {
  const std::shared_ptr<Convoy> self = shared_from_this();
  std::vector<Task> tasks;
  tasks.reserve(members_.size());
  for (size_t job = 0; job < members_.size(); ++job) tasks.emplace_back(ConvoyTask{self, job});
  const size_t queued = route_->station->pool.executor().TryExecuteAll(tasks, spec_->priority);
  CountFirst(queued);
  // A stop may have looked at the queue too early.
  if (stop_.stop_requested()) EndQueued();
  return queued;
}

void Convoy::Stop(const Outcome& outcome) {
  {
    const std::lock_guard lock(mutex_);
    if (stop_reason_) return;
    stop_reason_ = outcome;
  }
  stop_.request_stop();
  EndQueued();
}

void Convoy::Run(size_t job) {
  if (stop_.stop_requested()) return EndUnstarted(job, *stop_reason_);
  if (services_.phase == Phase::kHalting) return EndUnstarted(job, ShutdownOutcome());
  JobRecord record = QueuedRecord(job);
  Begin(record.status);
  route_->tally.Move(State::kQueued, record.status);
  Outcome outcome = Attempt(job);
  if (stop_.stop_requested() && Overrides(*stop_reason_, outcome)) outcome = *stop_reason_;
  End(job, record, std::move(outcome));
}

void Convoy::EndUnstarted(size_t job, Outcome outcome) {
  JobRecord record = QueuedRecord(job);
  End(job, record, std::move(outcome));
}

JobRecord Convoy::QueuedRecord(size_t job) {
  // A thread may get to the job before Launch has learnt that it was admitted.
  CountFirst(job + 1);
  return {.spec = spec_,
          .input = {.size = members_[job].input.size()},
          .status = {.create_time = create_time_}};
}

Outcome Convoy::Attempt(size_t job) try {
  ConvoyWork work(services_, *route_, *spec_, members_[job].input, stop_);
  route_->kind->Run(work);
  return {.output = work.TakeOutput()};
} catch (...) {
  return OutcomeOf(std::current_exception());
}

void Convoy::End(size_t job, JobRecord& record, Outcome outcome) {
  const State from = record.status.state;
  const bool shutdown = outcome.ending == Ending::kShutdown;
  Finalize(record.status, std::move(outcome));
  route_->tally.Move(from, record.status);
  const uint64_t tag = members_[job].tag;
  if (shutdown) return listener_->OnRefusal(tag, ShuttingDown());
  listener_->OnRecord(tag, record, /*more=*/route_->station->pool.executor().HasQueuedTasks());
}

void Convoy::CountFirst(size_t jobs) {
  if (counted_.load(std::memory_order_acquire) >= jobs) return;
  const std::lock_guard lock(mutex_);
  const size_t counted = counted_.load(std::memory_order_relaxed);
  if (counted >= jobs) return;
  route_->tally.Enter(State::kQueued, jobs - counted);
  counted_.store(jobs, std::memory_order_release);
}

void Convoy::EndQueued() {
  const auto is_ours = [this](const Task& task) {
    const auto* member = task.target<ConvoyTask>();
    return member != nullptr && member->convoy.get() == this;
  };
  while (const Task task = route_->station->pool.executor().RemoveFirst(is_ours)) {
    EndUnstarted(task.target<ConvoyTask>()->job, *stop_reason_);
  }
}

}  // namespace cleave
