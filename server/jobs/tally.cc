#include "server/jobs/tally.h"

#include <algorithm>

namespace cleave {
namespace {

template <typename T, size_t kSize>
void AddEach(std::array<T, kSize>& sum, const std::array<T, kSize>& part) {
  for (size_t i = 0; i < kSize; ++i) sum[i] += part[i];
}

void Add(Histogram& sum, const Histogram& part) {
  AddEach(sum.counts, part.counts);
  sum.sum += part.sum;
}

void Add(KindStats& sum, const KindStats& part) {
  sum.submitted += part.submitted;
  AddEach(sum.finished, part.finished);
  sum.retries += part.retries;
  sum.items_succeeded += part.items_succeeded;
  sum.items_failed += part.items_failed;
}

constexpr size_t Index(State state) { return static_cast<size_t>(state); }

}  // namespace

template <typename F>
void Tally::Line::Update(F update) const {
  if (tally_ == nullptr) return;
  tally_->counts_.Update([&](Counts& counts) {
    if (counts.kinds.size() <= kind_) counts.kinds.resize(kind_ + 1);
    std::optional<KindStats>& kind = counts.kinds[kind_];
    update(counts, kind ? *kind : kind.emplace());
  });
}

void Tally::Line::Enter(State state, uint64_t jobs) const {
  Update([&](Counts& counts, KindStats& kind) {
    kind.submitted += jobs;
    counts.unfinished[Index(state)] += static_cast<int64_t>(jobs);
  });
}

void Tally::Line::Arrive(State state) const {
  Update([&](Counts& counts, KindStats& /*kind*/) { ++counts.unfinished[Index(state)]; });
}

void Tally::Line::Move(State from, const JobStatus& status) const {
  Update([&](Counts& counts, KindStats& kind) {
    --counts.unfinished[Index(from)];
    if (IsFinal(status.state)) {
      ++kind.finished[Index(status.state)];
    } else {
      ++counts.unfinished[Index(status.state)];
    }
    if (status.state == State::kRunning) {
      counts.wait_time.Observe(status.start_time - status.queue_time());
    } else if (from == State::kRunning) {
      counts.run_time.Observe((IsFinal(status.state) ? status.end_time : Now()) -
                              status.start_time);
    }
  });
}

void Tally::Line::CountWhole(const JobStatus& status) const {
  Update([&](Counts& counts, KindStats& kind) {
    ++kind.submitted;
    ++kind.finished[Index(status.state)];
    counts.wait_time.Observe(status.start_time - status.queue_time());
    counts.run_time.Observe(status.end_time - status.start_time);
  });
}

void Tally::Line::CountItems(uint64_t succeeded, uint64_t failed) const {
  Update([&](Counts& /*counts*/, KindStats& kind) {
    kind.items_succeeded += succeeded;
    kind.items_failed += failed;
  });
}

void Tally::Line::CountRetry() const {
  Update([](Counts& /*counts*/, KindStats& kind) { ++kind.retries; });
}

Tally::Line Tally::For(std::string_view kind) {
  const std::lock_guard lock(mutex_);
  const size_t index = std::ranges::find(kinds_, kind) - kinds_.begin();
  if (index == kinds_.size()) kinds_.emplace_back(kind);
  return {*this, index};
}

void Tally::CountRejection(Rejection policy) {
  counts_.Update([&](Counts& counts) { ++counts.rejected[static_cast<size_t>(policy)]; });
}

void Tally::Fill(PoolStats& stats) const {
  const std::lock_guard lock(mutex_);
  std::map<std::string_view, KindStats> kinds;
  decltype(Counts::unfinished) unfinished{};
  counts_.Read([&](const Counts& counts) {
    AddEach(unfinished, counts.unfinished);
    AddEach(stats.rejected, counts.rejected);
    Add(stats.wait_time, counts.wait_time);
    Add(stats.run_time, counts.run_time);
    for (size_t i = 0; i < counts.kinds.size(); ++i) {
      if (counts.kinds[i]) Add(kinds[kinds_[i]], *counts.kinds[i]);
    }
  });
  for (const auto& [name, kind] : kinds) stats.kinds.emplace_back(kind).kind = name;
  stats.waiting = unfinished[Index(State::kWaiting)];
  stats.queued = unfinished[Index(State::kQueued)];
  stats.running = unfinished[Index(State::kRunning)];
}

}  // namespace cleave
