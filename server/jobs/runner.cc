#include "server/jobs/runner.h"

#include <utility>

#include "server/jobs/batch_run.h"
#include "server/jobs/job_work.h"
#include "server/jobs/results.h"

namespace cleave {
namespace {

// A job that would fail if the end of a drain cut it off is safer left in the store.
bool MayStart(const Job& job) {
  const Phase phase = job.services().phase.load(std::memory_order_relaxed);
  return phase == Phase::kServing ||
         (phase == Phase::kDraining &&
          (job.spec().ephemeral || job.route().on_interrupt == OnInterrupt::kRerun));
}

// The input that the job does not hold itself.
Bytes FetchInput(Job& job) {
  Store& store = job.services().store;
  const auto fetch = [&] {
    if (!job.spec().input_from.empty()) {
      return JoinOutputs(store, job.spec().input_from, job.route().jobs.limits.input_size,
                         job.services().scratch_dir);
    }
    return Readable(store, job.input().blob != 0 ? job.HandOverBlob() : store.ReadInput(job.id()));
  };
  return Refusing([&] {
    Bytes input = fetch();
    input.view();
    return input;
  });
}

bool HoldsInput(const Job& job) {
  return job.input().blob == 0 && job.input().readable() && job.spec().input_from.empty();
}

void Prepare(Job& job) {
  // After a crash, the store must know every job that may have had an effect or been the cause.
  const Rules rules = job.rules();
  if (!job.spec().ephemeral && (!rules.harmless || rules.on_interrupt == OnInterrupt::kFail)) {
    job.AwaitSync();
    if (job.stop_token().stop_requested()) throw Cancelled();
  }
  // A kind's own time-out is for each item of a batch.
  const auto timeout =
      job.spec().timeout || job.spec().batch ? job.spec().timeout : job.route().timeout;
  if (timeout) job.LimitTime(*timeout);
}

Bytes RunKind(Job& job, const Bytes& input) {
  JobWork work(job, input.view(), job.attempt());
  job.route().kind->Run(work);
  Bytes output = work.TakeOutput();
  if (output.file && !job.spec().ephemeral) Refusing([&] { job.services().store.Save(output); });
  return output;
}

// A durable job waits for its next attempt in the store; an ephemeral one, here.
void RetryAfter(Duration delay, const std::shared_ptr<Job>& job) {
  job->services().timer.After(delay, [job] {
    if (job->Requeue()) job->station().pool.Continue(JobTask{job});
  });
}

}  // namespace

void JobTask::operator()() const {
  if (!MayStart(*job)) {
    job->Stop(ShutdownOutcome());
    return;
  }
  if (!job->Start()) return;
  Outcome outcome;
  // Outlives Finish, so that the client does not wait for its unmapping.
  Bytes fetched;
  try {
    Prepare(*job);
    if (job->spec().batch) {
      BatchRun::Run(job, HoldsInput(*job) ? job->input() : FetchInput(*job));
      return;
    }
    const bool held = HoldsInput(*job);
    if (!held) fetched = FetchInput(*job);
    outcome.output = RunKind(*job, held ? job->input() : fetched);
  } catch (...) {
    outcome = OutcomeOf(std::current_exception());
  }
  Services& services = job->services();
  const bool ahead = !job->spec().ephemeral && services.throttle.Count(outcome.output.data.size());
  if (const auto delay = job->Finish(std::move(outcome))) RetryAfter(*delay, job);
  if (ahead) services.throttle.Wait([&] { return services.phase == Phase::kHalting; });
}

}  // namespace cleave
