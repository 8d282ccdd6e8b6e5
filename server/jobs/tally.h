// Counts what happens to jobs. A job moves from one state's count to another's in one step, so any
// snapshot has submitted = finished + in flight. For any thread.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "server/jobs/stats.h"
#include "server/pools/sharded.h"

namespace cleave {

// The counts of one pool.
class Tally {
 public:
  // Where one kind's jobs are counted. Valid for as long as the tally.
  class Line {
   public:
    // Counts nothing.
    Line() = default;

    // Lists the kind in the pool's stats before it has had a job there.
    void Show() const { Enter(State::kQueued, 0); }
    // Counts jobs that were just accepted, or found in the store.
    void Enter(State state, uint64_t jobs = 1) const;
    // Counts a job that another node accepted.
    void Arrive(State state) const;
    // Counts a job's step from `from` to the state in `status`.
    void Move(State from, const JobStatus& status) const;
    // Counts all the steps of a job that has run once and ended.
    void CountWhole(const JobStatus& status) const;
    void CountItems(uint64_t succeeded, uint64_t failed) const;
    void CountRetry() const;

   private:
    friend class Tally;

    Line(Tally& tally, size_t kind) : tally_(&tally), kind_(kind) {}
    template <typename F>
    void Update(F update) const;

    Tally* tally_ = nullptr;
    size_t kind_ = 0;
  };

  Line For(std::string_view kind);
  void CountRejection(Rejection policy);
  // Sets the counts of jobs in `stats`.
  void Fill(PoolStats& stats) const;

 private:
  struct Counts {
    // By State. A job may enter a state in one shard and leave it in another.
    std::array<int64_t, static_cast<size_t>(State::kRunning) + 1> unfinished{};
    decltype(PoolStats::rejected) rejected{};
    Histogram wait_time;
    Histogram run_time;
    // In the order of kinds_, and without names.
    std::vector<std::optional<KindStats>> kinds;
  };

  Sharded<Counts> counts_;
  mutable std::mutex mutex_;
  std::vector<std::string> kinds_;
};

// A tally for each pool name. It outlives the pool, whose jobs may stay in the store.
class Tallies {
 public:
  Tally& For(const std::string& pool) {
    const std::lock_guard lock(mutex_);
    return tallies_[pool];
  }

 private:
  std::mutex mutex_;
  std::map<std::string, Tally> tallies_;
};

}  // namespace cleave
