#include "server/jobs/bundle.h"

#include <mutex>
#include <utility>

#include "cleave/base/vigil.h"
#include "server/jobs/admission.h"
#include "server/jobs/convoy.h"

namespace cleave {
namespace {

// A head start that leaves a job without a result is followed by a pause so many times as long.
constexpr int kPausePerWaste = 20;
// No throttle watches these.
constexpr size_t kMostOutput = 256 << 10;
static_assert(kMostOutput <= kMemoryLimit, "an output that is kept must not be in a file");

// Keeps the results, and counts nothing.
class HeadStart final : public Convoy {
 public:
  HeadStart(Services& services, const JobSpec& spec, std::shared_ptr<const Route> route,
            std::shared_ptr<const PackedJobs> jobs)
      : Convoy(services, spec, std::move(route), std::move(jobs)), running_(size()) {
    passes_.reserve(size());
  }

  // Ends it, by `deadline` at the latest, and gives their results to the jobs that passed.
  // Returns whether all did.
  bool Conclude(Deadline deadline, std::span<const std::shared_ptr<Job>> jobs) {
    if (!internal::PollUntil(deadline, [&] { return over_.IsSet(); }) && !over_.Wait(deadline)) {
      Stop({Ending::kCancelled});
      Sweep(*route().station);
    }
    const std::lock_guard lock(mutex_);
    concluded_ = true;
    std::string_view outputs = outputs_;
    for (const Pass& pass : passes_) {
      jobs[pass.job]->set_result(
          {.state = State::kSucceeded,
           .output = Bytes::From(std::string(outputs.substr(0, pass.output_size))),
           .progress = {pass.progress, pass.progress},
           .attempts = 1,
           .start_time = pass.start_time,
           .end_time = pass.end_time});
      outputs.remove_prefix(pass.output_size);
    }
    const bool all = passes_.size() == size();
    if (!all) NoteWasteUntil(deadline);
    return all;
  }

 private:
  struct Pass {
    size_t job;
    size_t output_size;
    uint64_t progress;
    Time start_time;
    Time end_time;
  };

  void OnEnd(size_t job, State from, const JobRecord& record, Ending /*ending*/) override {
    const JobStatus& status = record.status;
    const std::lock_guard lock(mutex_);
    if (status.state == State::kSucceeded && outputs_.size() + status.output.size <= kMostOutput) {
      passes_.push_back(
          {job, status.output.size, status.progress.total, status.start_time, status.end_time});
      outputs_ += status.output.data;
    }
    // A kind may be slow to stop.
    if (concluded_ && from == State::kRunning) NoteWasteUntil(Clock::now());
    if (--running_ == 0) over_.Set();
  }

  void NoteWasteUntil(Deadline end) const {
    route().station->next_head_start = end + kPausePerWaste * (end - start_);
  }

  const Deadline start_ = Clock::now();
  Event over_;
  // Apart from what the clerk polls.
  alignas(internal::kCacheLine) internal::Mutex mutex_;
  size_t running_;
  bool concluded_ = false;
  std::vector<Pass> passes_;
  std::string outputs_;
};

bool IsOpenToHeadStart(Station& station, Deadline end) {
  const Deadline now = Clock::now();
  return now >= station.next_head_start.load() && now < end && NoneAhead(station) &&
         !station.pool.paused() && !station.pool.executor().HasQueuedTasks();
}

}  // namespace

bool Bundle::Suits(const JobSpec& spec, const Route& route) {
  return route.info.pure && route.on_interrupt == OnInterrupt::kRerun &&
         Convoy::CanRun(spec, route);
}

Bundle::Bundle(JobSpec spec, std::shared_ptr<const Route> route, std::span<const JobView> jobs,
               Reply reply)
    : spec_(std::move(spec)),
      route_(std::move(route)),
      jobs_(std::make_shared<const PackedJobs>(jobs)),
      reply_(std::move(reply)) {}

bool Bundle::Unpack(Services& services, std::optional<Deadline> head_start_end,
                    JobList& jobs) const {
  std::shared_ptr<HeadStart> head_start;
  if (head_start_end && IsOpenToHeadStart(station(), *head_start_end)) {
    head_start = std::make_shared<HeadStart>(services, spec_, route_, jobs_);
    head_start->Launch();
  }
  std::shared_ptr<const JobSpec> latest_spec;
  for (size_t i = 0; i < size(); ++i) {
    Submission submission = SubmissionOf(spec_, (*jobs_)[i]);
    jobs.push_back(std::make_shared<Job>(
        services, NewRecord(submission, route_->pool, create_time_, latest_spec), route_,
        Reply{reply_.listener, (*jobs_)[i].tag, reply_.interest}));
  }
  return head_start && head_start->Conclude(*head_start_end, std::span(jobs).last(size()));
}

}  // namespace cleave
