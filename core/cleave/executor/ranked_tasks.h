// Tasks that can be taken by priority and walked by age. Not thread-safe.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "cleave/base/function_ref.h"
#include "cleave/executor/task.h"

namespace cleave::internal {

class RankedTasks {
 public:
  using Rank = std::pair<int64_t, uint64_t>;  // The negated priority, then the arrival.

  bool empty() const { return by_age_.empty(); }

  void Push(Task& task, int priority) {
    // Whatever can throw comes before anything that would have to be undone.
    std::set<Rank> rank{{-int64_t{priority}, arrivals_}};
    by_age_.try_emplace(by_age_.end(), arrivals_++, *rank.begin(), std::move(task));
    by_rank_.merge(rank);
  }

  // These two need a task to be there. Among equals they take the oldest.
  Task PopMostUrgent() { return Remove(*by_rank_.begin()); }
  Task PopLeastUrgent() { return Remove(*by_rank_.lower_bound({by_rank_.rbegin()->first, 0})); }

  // The oldest task that `matches`.
  std::optional<Rank> Find(FunctionRef<bool(const Task&)> matches) const {
    for (const auto& [arrival, entry] : by_age_) {
      if (matches(entry.second)) return entry.first;
    }
    return std::nullopt;
  }

  Task Remove(Rank rank) {
    by_rank_.erase(rank);
    return std::move(by_age_.extract(rank.second).mapped().second);
  }

  // Appends the tasks that match to `removed`.
  void RemoveAll(FunctionRef<bool(const Task&)> matches, std::vector<Task>& removed) {
    for (auto next = by_age_.begin(); next != by_age_.end();) {
      const auto& [rank, task] = next++->second;
      if (matches(task)) removed.push_back(Remove(rank));
    }
  }

 private:
  uint64_t arrivals_ = 0;
  std::map<uint64_t, std::pair<Rank, Task>> by_age_;
  std::set<Rank> by_rank_;
};

}  // namespace cleave::internal
