// How the store is doing, as the clerk last found it. Reading is for any thread, and never waits
// for the store.
#pragma once

#include <mutex>
#include <optional>

#include "server/config/job_config.h"
#include "server/jobs/refusal.h"
#include "server/jobs/stats.h"

namespace cleave {

class StoreHealth {
 public:
  void CountCommit(std::chrono::nanoseconds time, size_t writes);
  void CountFailedCommit();
  // None when the store works again.
  void SetFailure(std::optional<Refusal> failure);
  void SetSpace(const StoreSpace& space, const JobLimits& limits);

  std::optional<Refusal> failure() const;
  // Why durable jobs are refused, if they are.
  std::optional<Refusal> problem() const;
  StoreStats stats() const;

 private:
  mutable std::mutex mutex_;
  std::optional<Refusal> failure_;
  std::optional<Refusal> low_on_space_;
  StoreStats stats_;
};

}  // namespace cleave
