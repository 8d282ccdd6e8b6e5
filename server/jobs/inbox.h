// What other threads leave for the clerk. Taking is the clerk's; the rest is for any thread.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <utility>
#include <variant>
#include <vector>

#include "cleave/base/futex.h"
#include "cleave/base/vigil.h"
#include "server/jobs/record.h"

namespace cleave {

class Bundle;
class Job;

using JobList = std::vector<std::shared_ptr<Job>>;
// Jobs that ask to be accepted, in order.
using Arrivals = std::vector<std::variant<JobList, std::shared_ptr<const Bundle>>>;

class Inbox {
 public:
  struct Mail {
    Arrivals arrivals;
    JobList changed;
    std::vector<JobId> recalls;
    std::vector<JobId> cancels;
    std::vector<std::function<void()>> calls;
  };

  void Arrive(Arrivals::value_type jobs) {
    Put([&] { mail_.arrivals.push_back(std::move(jobs)); });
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
    vigil_.Await(
        internal::kShortWait, [&] { return parker_.TryPark() || Clock::now() >= deadline; },
        [&] { parker_.Park(deadline); });
    const std::lock_guard lock(mutex_);
    return std::exchange(mail_, {});
  }

  // Those that have come since, without waiting.
  Arrivals TakeArrivals() {
    const std::lock_guard lock(mutex_);
    return std::exchange(mail_.arrivals, {});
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

  internal::Vigil vigil_;
  Parker parker_;
  std::mutex mutex_;
  Mail mail_;
};

}  // namespace cleave
