#include "server/jobs/convoy.h"

#include <utility>

#include "server/jobs/route_work.h"

namespace cleave {
namespace {

class ConvoyWork final : public RouteWork {
 public:
  ConvoyWork(const Services& services, const Route& route, const JobSpec& spec,
             std::string_view input, const std::stop_source& stop)
      : RouteWork(services, route, spec, input), stop_(stop) {}
  ~ConvoyWork() { AbandonTasks(); }

  bool advanced() const { return advanced_; }
  // Whether it used what only a stored job has.
  bool missed_store() const { return missed_store_; }

  void Log(std::string_view /*text*/) override { missed_store_ = true; }
  void Advance(uint64_t /*bytes*/) override { advanced_.store(true, std::memory_order_relaxed); }
  std::stop_token stop_token() const override { return stop_.get_token(); }
  std::string job_id() const override {
    missed_store_ = true;
    return "";
  }
  uint32_t attempt() const override { return 1; }

 private:
  const std::stop_source& stop_;
  std::atomic<bool> advanced_ = false;
  mutable std::atomic<bool> missed_store_ = false;
};

}  // namespace

bool Convoy::CanRun(const JobSpec& spec, const Route& route) {
  return !spec.batch && !spec.has_dependencies() && !spec.timeout && !route.timeout &&
         spec.retries.value_or(route.retries) == 0;
}

Convoy::Convoy(Services& services, JobSpec spec, std::shared_ptr<const Route> route,
               std::shared_ptr<const PackedJobs> jobs)
    : services_(services),
      spec_(std::move(spec)),
      route_(std::move(route)),
      jobs_(std::move(jobs)) {}

size_t Convoy::Launch() {
  const std::shared_ptr<Convoy> self = shared_from_this();
  std::vector<Task> tasks;
  tasks.reserve(size());
  for (size_t job = 0; job < size(); ++job) tasks.emplace_back(ConvoyTask{self, job});
  const size_t queued = route_->station->pool.executor().TryExecuteAll(tasks, spec_.priority);
  // A stop may have looked at the queue too early.
  if (stop_.stop_requested()) Sweep(*route_->station);
  return queued;
}

void Convoy::Stop(const Outcome& outcome) {
  if (stopping_.test_and_set()) return;
  stop_reason_ = outcome;
  stop_.request_stop();
}

void Convoy::Sweep(Station& station) {
  const auto is_stopped = [](const Task& task) {
    const auto* member = task.target<ConvoyTask>();
    return member != nullptr && member->convoy->stop_.stop_requested();
  };
  for (const Task& task : station.pool.executor().RemoveAll(is_stopped)) {
    const auto& [convoy, job] = *task.target<ConvoyTask>();
    convoy->EndUnstarted(job, *convoy->stop_reason_);
  }
}

void Convoy::Run(size_t job) {
  if (stop_.stop_requested()) return EndUnstarted(job, *stop_reason_);
  if (services_.phase == Phase::kHalting) return EndUnstarted(job, ShutdownOutcome());
  JobRecord record = QueuedRecord(job);
  Begin(record.status);
  OnStart(job, record.status);
  Outcome outcome = Attempt(job, record.status.progress);
  if (stop_.stop_requested() && Overrides(*stop_reason_, outcome)) outcome = *stop_reason_;
  End(job, record, std::move(outcome));
}

void Convoy::EndUnstarted(size_t job, Outcome outcome) {
  JobRecord record = QueuedRecord(job);
  End(job, record, std::move(outcome));
}

JobRecord Convoy::QueuedRecord(size_t job) const {
  return {.spec = {std::shared_ptr<void>(), &spec_},
          .input = {.size = (*jobs_)[job].input.size()},
          .status = {.create_time = create_time_}};
}

Outcome Convoy::Attempt(size_t job, Progress& progress) try {
  ConvoyWork work(services_, *route_, spec_, (*jobs_)[job].input, stop_);
  route_->kind->Run(work);
  // A durable job that does not succeed here runs again as a Job, which has an id and a log.
  if (work.missed_store() && !spec_.ephemeral) return {Ending::kCancelled};
  if (work.advanced()) progress.total = work.input().size();
  return {.output = work.TakeOutput()};
} catch (...) {
  return OutcomeOf(std::current_exception());
}

void Convoy::End(size_t job, JobRecord& record, Outcome outcome) {
  const State from = record.status.state;
  const Ending ending = outcome.ending;
  Finalize(record.status, std::move(outcome));
  OnEnd(job, from, record, ending);
}

}  // namespace cleave
