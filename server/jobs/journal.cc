#include "server/jobs/journal.h"

#include <algorithm>
#include <utility>

#include "server/jobs/admission.h"
#include "server/jobs/runner.h"

namespace cleave {
namespace {

void DiscardBlobs(Store& store, const JobWrite& write) {
  ForEachBytes(write, [&](const Bytes& bytes) { store.Discard(bytes); });
}

// Takes back a job that was admitted, and may have started, but did not reach the store.
void Revoke(Job& job, const Refusal& refusal) {
  job.Disown();
  StopJob(job, {Ending::kCancelled});
  std::exchange(job.reply(), {}).Refuse(refusal);
}

}  // namespace

size_t Journal::Commit() {
  // A write that failed comes first: a later one of the same job builds on it.
  if (writes_.empty()) {
    for (std::shared_ptr<Job>& job : changed_) {
      Entry& entry = entries_.emplace_back(Entry{std::move(job)});
      writes_.push_back(entry.job->TakeWrite(entry.synced));
    }
    changed_.clear();
  }
  // A late write of a lost job could still pass the fence, and leave it held with nobody to run it.
  Withdraw([](const JobWrite& /*write*/, Job& job) { return job.disowned(); });
  std::vector<JobId> lost;
  try {
    lost = store_.writer().Commit(writes_);
  } catch (...) {
    const Refusal refusal = CurrentRefusal();
    Withdraw([&](const JobWrite& write, Job& job) {
      if (write.is_new) Revoke(job, refusal);
      return write.is_new;
    });
    throw;
  }
  std::ranges::sort(lost);
  // A client that hears of its jobs together also sends the next ones together, to share one sync.
  const std::vector<std::shared_ptr<Listener>> submitters = Submitters();
  for (size_t i = 0; i < writes_.size(); ++i) {
    JobWrite& write = writes_[i];
    if (!std::ranges::binary_search(lost, write.record.id)) {
      Publish(write, entries_[i]);
      continue;
    }
    DiscardBlobs(store_, write);
    if (write.is_new) {
      Revoke(*entries_[i].job, {Refusal::Reason::kStoreUnavailable,
                                "another node has just taken the same request; repeat it"});
    } else {
      Lose(write.record.id);
    }
  }
  for (const auto& listener : submitters) listener->OnLull();
  const size_t written = writes_.size() - lost.size();
  writes_.clear();
  entries_.clear();
  return written;
}

void Journal::Hold(const std::shared_ptr<Job>& job) {
  if (held_.emplace(job->id(), job).second) return;
  // A node that was frozen past its lease can claim a job again before it learns that it lost it.
  Lose(job->id());
  held_.emplace(job->id(), job);
}

std::shared_ptr<Job> Journal::Find(JobId id) const {
  const auto found = held_.find(id);
  return found == held_.end() ? nullptr : found->second;
}

JobList Journal::held() const {
  JobList jobs;
  jobs.reserve(held_.size());
  for (const auto& [id, job] : held_) jobs.push_back(job);
  std::ranges::sort(jobs, {}, &Job::id);
  return jobs;
}

void Journal::Lose(JobId id) {
  const auto held = held_.extract(id);
  if (!held) return;
  if (cancelling_.erase(id) > 0) lost_cancels_.push_back(id);
  Job& job = *held.mapped();
  job.Disown();
  StopJob(job, ShutdownOutcome());
  followers_.Add({.id = id}, std::exchange(job.reply(), {}));
}

void Journal::Close(const Refusal& refusal) {
  for (const auto& [id, job] : held_) std::exchange(job->reply(), {}).Refuse(refusal);
  followers_.Close(refusal);
}

Time Journal::NextWake(Time now) {
  while (!wakes_.empty() && wakes_.top() <= now) wakes_.pop();
  return wakes_.empty() ? Time::max() : wakes_.top();
}

std::vector<std::shared_ptr<Listener>> Journal::Submitters() const {
  std::vector<std::shared_ptr<Listener>> listeners;
  for (const Entry& entry : entries_) {
    const std::shared_ptr<Listener>& listener = entry.job->reply().listener;
    if (listener && (listeners.empty() || listeners.back() != listener)) {
      listeners.push_back(listener);
    }
  }
  return listeners;
}

void Journal::Publish(JobWrite& write, Entry& entry) {
  JobRecord& record = write.record;
  JobStatus& status = record.status;
  // Whoever lets go of a file last must unmap it, so this thread lets go early.
  record.input = {.size = record.input.size};
  if (entry.synced) entry.synced->Set();

  // Only a submitter that follows its job goes on to read the output.
  Reply& submitter = entry.job->reply();
  if (submitter.interest != Interest::kChanges) status.output.file = nullptr;
  if (submitter.Tell(record, /*more=*/true)) submitter = {};
  status.output.file = nullptr;
  followers_.Tell(record);

  if (IsFinal(status.state) || write.release) {
    if (!write.is_new) {
      held_.erase(record.id);
      cancelling_.erase(record.id);
    }
    followers_.Add({record.id, record.revision}, std::exchange(submitter, {}));
    if (status.state == State::kWaiting && status.wake_time != kParked) {
      wakes_.push(status.wake_time);
    }
  } else if (write.is_new) {
    Hold(entry.job);
    entry.job->ShedInput();
  }
}

void Journal::Withdraw(FunctionRef<bool(const JobWrite&, Job&)> withdraw) {
  size_t kept = 0;
  for (size_t i = 0; i < writes_.size(); ++i) {
    if (withdraw(writes_[i], *entries_[i].job)) {
      DiscardBlobs(store_, writes_[i]);
      continue;
    }
    if (kept != i) {
      writes_[kept] = std::move(writes_[i]);
      entries_[kept] = std::move(entries_[i]);
    }
    ++kept;
  }
  writes_.resize(kept);
  entries_.resize(kept);
}

}  // namespace cleave
