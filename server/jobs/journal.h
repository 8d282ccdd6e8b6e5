// Writes the changes of the jobs that this node holds, many to a commit, and only then tells their
// clients. The clerk's.
#pragma once

#include <memory>
#include <queue>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include "server/jobs/followers.h"
#include "server/jobs/job.h"

namespace cleave {

class Journal {
 public:
  Journal(Store& store, Followers& followers) : store_(store), followers_(followers) {}

  // The job goes into the next commit as it is then.
  void Add(std::shared_ptr<Job> job) { changed_.push_back(std::move(job)); }
  bool empty() const { return changed_.empty() && writes_.empty(); }

  // Returns how many jobs it wrote. When it throws, new jobs have been refused, and the next call
  // tries the other writes again.
  size_t Commit();

  // Takes charge of a job that was claimed from the store.
  void Hold(const std::shared_ptr<Job>& job);
  // Null unless this node holds it.
  std::shared_ptr<Job> Find(JobId id) const;
  JobList held() const;

  // Stops a job that another node may have by now, and writes no more of it.
  void Lose(JobId id);
  // A held job has been told to cancel. If it is lost before that is written, it joins
  // lost_cancels(), for the caller to cancel again and remove.
  void NoteCancel(JobId id) { cancelling_.insert(id); }
  std::vector<JobId>& lost_cancels() { return lost_cancels_; }
  // Gives this answer to everybody who waits for a job, now and later.
  void Close(const Refusal& refusal);

  // When a job that was sent back to wait for a retry is next due, not counting before `now`.
  Time NextWake(Time now);

 private:
  // What goes with each of writes_.
  struct Entry {
    std::shared_ptr<Job> job;
    std::shared_ptr<Event> synced;
  };

  // The listener of every entry. Some may repeat.
  std::vector<std::shared_ptr<Listener>> Submitters() const;
  void Publish(JobWrite& write, Entry& entry);
  // Gives up the writes for which `withdraw` returns true, and their blobs.
  void Withdraw(FunctionRef<bool(const JobWrite&, Job&)> withdraw);

  Store& store_;
  Followers& followers_;
  JobList changed_;
  std::vector<JobWrite> writes_;
  std::vector<Entry> entries_;
  // A new job is here only once its id is known to anybody, and if it is unfinished by then.
  absl::flat_hash_map<JobId, std::shared_ptr<Job>> held_;
  absl::flat_hash_set<JobId> cancelling_;
  std::vector<JobId> lost_cancels_;
  std::priority_queue<Time, std::vector<Time>, std::greater<>> wakes_;
};

}  // namespace cleave
