// A job that this node holds. Every change of state goes through one of its methods and under its
// lock, so finishing, cancelling and timing out may race and still give one final state.
//
// A durable job tells the clerk that it has changed, and the clerk tells the client once that is on
// disk. An ephemeral job tells the client itself. Methods are for any thread unless they say.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>

#include "cleave/base/mutex.h"
#include "server/jobs/catalog.h"
#include "server/jobs/listener.h"
#include "server/jobs/log_buffer.h"
#include "server/jobs/outbox.h"
#include "server/jobs/outcome.h"
#include "server/jobs/services.h"

namespace cleave {

class Job : public std::enable_shared_from_this<Job> {
 public:
  // A submission that is not accepted yet.
  Job(Services& services, JobRecord&& record, std::shared_ptr<const Route> route, Reply&& reply);
  // A job taken from the store. One that has no route can wait or end, but not run.
  Job(Services& services, JobRecord&& record, std::shared_ptr<const Route> route,
      Tally::Line tally);

  JobId id() const { return record_.id; }
  const JobSpec& spec() const { return *record_.spec; }
  const Route& route() const { return *route_; }
  const std::shared_ptr<const Route>& shared_route() const { return route_; }
  Station& station() const { return *route_->station; }
  Services& services() const { return services_; }
  const Tally::Line& tally() const { return tally_; }
  // Of a batch only.
  const std::shared_ptr<Outbox>& outbox() const { return outbox_; }
  // Those of a batch are for each of its items.
  Rules rules() const;
  State state() const;
  Time queue_time() const;

  // Admission. The first three are for before the job is offered to its pool.

  void set_id(JobId id) { record_.id = id; }
  // That of a head start, in which case the job needs no pool.
  void set_result(JobStatus status) {
    status.create_time = record_.status.create_time;
    record_.status = std::move(status);
  }
  // Answers the client, and frees the input.
  void Refuse(const Refusal& refusal);
  // Counts the job. Its pool may have started it already.
  void Accept();

  // Running. Between Start and Finish, no other thread changes the input or the attempt.

  // False if the job has ended or been given back while it was queued.
  bool Start();
  // May need reading from the store.
  const Bytes& input() const { return record_.input; }
  // An input that is a blob, with its file if the job still has that. Unmapping a large file takes
  // milliseconds, which must not fall to the clerk.
  Bytes HandOverBlob();
  uint32_t attempt() const { return record_.status.attempts; }
  // Returns when the job as it is now is on disk, or has been stopped.
  void AwaitSync();
  void LimitTime(std::chrono::nanoseconds timeout);
  std::stop_token stop_token();
  void Log(std::string_view text);
  void Advance(uint64_t bytes, uint64_t total);
  // Has progress, log lines and item results passed on, at once or together with the next ones.
  void Report();
  void ReportSoon();
  // A stop that was asked for decides, whatever `outcome` is. Returns how long an ephemeral job
  // waits for its next attempt, if it gets one.
  std::optional<Duration> Finish(Outcome outcome);

  // Asks a running job to stop. Any other ends at once or, for a shutdown, goes back to the store.
  // True if it may still be in its pool's queue.
  bool Stop(Outcome outcome);
  // For the attempt's own helpers, which may outlast it: does nothing unless the job is running.
  void StopAttempt(Outcome outcome);

  // Waiting. A durable job goes back to the store with each of these.

  // False if the job no longer waits.
  bool Requeue();
  void Park(std::string reason);
  // Leaves a queued job to the store's backlog.
  void Release();

  // The clerk's, for durable jobs.

  // What the store lacks. `synced` is to be set when it has it.
  JobWrite TakeWrite(std::shared_ptr<Event>& synced);
  // Whether the job will change no more before the next commit.
  bool settled() const;
  // False if the deadline comes first.
  bool AwaitSettled(Deadline deadline);
  // Frees a sizeable input that the store has, unless the job is using it.
  void ShedInput();
  // The store will hear no more of this job.
  void Disown() { disowned_ = true; }
  bool disowned() const { return disowned_; }
  Reply& reply() { return reply_; }

 private:
  using Lock = std::unique_lock<internal::Mutex>;

  // Each of these four releases the lock.
  void Moved(Lock& lock, State from);
  void Changed(Lock& lock);
  void TellClient(Lock& lock);
  void AskToStop(Lock& lock, Outcome outcome);

  void Count(State state);
  bool IsSettled() const { return IsFinal(record_.status.state) || released_ || synced_; }

  Services& services_;
  const std::shared_ptr<const Route> route_;
  const Tally::Line tally_;
  const std::shared_ptr<Outbox> outbox_;
  std::atomic<bool> report_scheduled_ = false;
  bool disowned_ = false;

  mutable internal::Mutex mutex_;
  JobRecord record_;
  Reply reply_;
  // Not in the tally yet, and not in the store yet.
  bool uncounted_ = false;
  bool unwritten_ = false;
  // The clerk need not be told of a change: it knows of one, or is done with the job.
  bool clerk_knows_ = false;
  bool released_ = false;
  // These belong to one attempt, and each is made only when needed.
  std::unique_ptr<Outcome> stop_reason_;
  std::stop_source stop_source_{std::nostopstate};
  std::optional<Timer::Ticket> time_limit_;
  std::unique_ptr<LogBuffer> log_;
  std::shared_ptr<Event> synced_;
  // The clerk's, while it is in AwaitSettled.
  Event* on_settled_ = nullptr;
};

}  // namespace cleave
