#include "server/jobs/store_health.h"

#include <algorithm>
#include <utility>

#include <spdlog/spdlog.h>

#include "util/units.h"

namespace cleave {
namespace {

// Logs when a problem begins and when it ends.
void Replace(std::optional<Refusal>& problem, std::optional<Refusal> now, std::string_view over) {
  if (now && !problem) spdlog::error("refusing new jobs: {}", now->what());
  if (problem && !now) spdlog::info("{}", over);
  problem = std::move(now);
}

}  // namespace

void StoreHealth::CountCommit(std::chrono::nanoseconds time, size_t writes) {
  const std::lock_guard lock(mutex_);
  stats_.commit_time.Observe(time);
  stats_.committed_writes += writes;
}

void StoreHealth::CountFailedCommit() {
  const std::lock_guard lock(mutex_);
  ++stats_.failed_commits;
}

void StoreHealth::SetFailure(std::optional<Refusal> failure) {
  const std::lock_guard lock(mutex_);
  Replace(failure_, std::move(failure), "the store works again");
}

void StoreHealth::SetSpace(const StoreSpace& space, const JobLimits& limits) {
  const uint64_t needed = std::min(limits.min_free_disk, space.total / 10);
  std::optional<Refusal> low;
  if (space.free < needed) {
    low.emplace(Refusal::Reason::kDiskFull,
                fmt::format("the data folder's disk is nearly full: {} free, {} needed "
                            "(limits.min_free_disk); free some space or delete old jobs",
                            FormatSize(space.free), FormatSize(needed)));
  }
  const std::lock_guard lock(mutex_);
  stats_.space = space;
  Replace(low_on_space_, std::move(low), "the data folder's disk has room again");
}

std::optional<Refusal> StoreHealth::failure() const {
  const std::lock_guard lock(mutex_);
  return failure_;
}

std::optional<Refusal> StoreHealth::problem() const {
  const std::lock_guard lock(mutex_);
  return low_on_space_ ? low_on_space_ : failure_;
}

StoreStats StoreHealth::stats() const {
  const std::lock_guard lock(mutex_);
  return stats_;
}

}  // namespace cleave
