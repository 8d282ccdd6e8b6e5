// What other threads leave for the clerk. Take is the clerk's; the rest is for any thread.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "cleave/base/futex.h"
#include "server/jobs/record.h"

namespace cleave {

class Job;

using JobList = std::vector<std::shared_ptr<Job>>;

class Inbox {
 public:
  struct Mail {
    JobList arrivals;
    JobList changed;
    std::vector<JobId> recalls;
    std::vector<JobId> cancels;
    std::vector<std::function<void()>> calls;
  };

  // Jobs that ask to be accepted.
  void Arrive(JobList jobs) {
    Put([&] {
      mail_.arrivals.insert(mail_.arrivals.end(), std::make_move_iterator(jobs.begin()),
                            std::make_move_iterator(jobs.end()));
    });
  }

  // A job that differs from its record in the store.
  void Touch(std::shared_ptr<Job> job) {
    Put([&] { mail_.changed.push_back(std::move(job)); });
  }

  // Cancel a part, if the store works: only if no node has it, or in any case.
  void Recall(JobId part) {
    Put([&] { mail_.recalls.push_back(part); });
  }
  void Cancel(JobId part) {
    Put([&] { mail_.cancels.push_back(part); });
  }

  // Runs between two commits. It must not throw.
  void Post(std::function<void()> call) {
    Put([&] { mail_.calls.push_back(std::move(call)); });
  }

  // Waits for mail until `deadline`.
  Mail Take(Deadline deadline) {
    parker_.Park(deadline);
    const std::lock_guard lock(mutex_);
    return std::exchange(mail_, {});
  }

 private:
  template <typename F>
  void Put(F put) {
    {
      const std::lock_guard lock(mutex_);
      put();
    }
    parker_.Unpark();
  }

  Parker parker_;
  std::mutex mutex_;
  Mail mail_;
};

}  // namespace cleave
