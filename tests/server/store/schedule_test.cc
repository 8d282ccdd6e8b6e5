// Conformance: who holds a job, and which comes next.
#include <algorithm>
#include <map>
#include <random>

#include <fmt/format.h>

#include "tests/server/store/conformance.h"

namespace cleave {
namespace {

using enum State;

TEST_P(Conformance, ClaimsInOrderOfArrivalOrPriority) {
  const JobId low = Add(kQueued, {.kind = "a", .priority = -1});
  const JobId high = Add(kQueued, {.kind = "b", .priority = 5});
  const JobId plain = Add(kQueued, {.kind = "a"});
  const JobId high_too = Add(kQueued, {.kind = "a", .priority = 5});
  const JobId plain_too = Add(kQueued, {.kind = "b"});
  Add(kQueued, {.kind = "other", .priority = 9});
  Add(kQueued, {.kind = "a", .pool = "other", .priority = 9});
  Add(kWaiting, {.kind = "a", .priority = 9});

  const auto claim = [&](bool by_priority, size_t limit) {
    return IdsOf(writer().Claim({"p", {"a", "b"}, by_priority, limit}));
  };
  EXPECT_EQ(claim(true, 0), Ids{});
  EXPECT_EQ(claim(true, 3), (Ids{high, high_too, plain}));
  EXPECT_EQ(claim(false, 3), (Ids{low, plain_too}));
  EXPECT_EQ(claim(false, 3), Ids{});
}

TEST_P(Conformance, FencesAnEarlierHolder) {
  const JobId id = Add(kQueued);
  const JobRecord stale = writer().Claim({"p", {"k"}, false, 1}).at(0);
  const JobRecord current = writer().Seize(id).value();
  EXPECT_GT(current.claim, stale.claim);

  JobWrite late = Change(stale, kSucceeded);
  late.log = {{1, 0, "late"}};
  EXPECT_EQ(Skipped(late), Ids{id});
  EXPECT_EQ(store().Get(id)->status.state, kQueued);
  EXPECT_TRUE(store().ReadLog(id, 0, 0).empty());
  Commit(Change(current, kCancelled));
}

TEST_P(Conformance, NeverChangesAFinalJob) {
  const JobRecord job = writer().Seize(Add(kQueued)).value();
  const std::vector<JobWrite> race = {Change(job, kSucceeded), Change(job, kTimedOut)};
  EXPECT_EQ(writer().Commit(race), Ids{job.id});
  EXPECT_EQ(Skipped(Change(job, kQueued)), Ids{job.id});
  EXPECT_FALSE(writer().Seize(job.id));
  EXPECT_EQ(store().Get(job.id)->status.state, kSucceeded);
}

TEST_P(Conformance, TakesUpWhatALostHolderLeft) {
  const auto add_held = [&](State state) {
    JobWrite write = NewJob(state);
    write.release = false;
    write.record.status.wake_time = At(10);
    return Commit(write);
  };
  const JobId running = add_held(kRunning);
  const JobId queued = add_held(kQueued);
  const JobId waiting = add_held(kWaiting);
  EXPECT_TRUE(writer().Backlogs().empty());
  EXPECT_EQ(IdsOf(writer().ClaimDue(At(99), 9)), Ids{});

  // Twice, since a job that was only taken is no safer than before.
  for (int start = 0; start < 2; ++start) {
    Reopen();
    EXPECT_EQ(IdsOf(writer().ClaimDue(At(0), 9)), Ids{running});
    EXPECT_EQ(IdsOf(writer().Claim({"p", {"k"}, false, 9})), Ids{queued});
  }
  EXPECT_EQ(IdsOf(writer().ClaimDue(At(10), 9)), Ids{waiting});
}

TEST_P(Conformance, WakesJobsInOrderOfId) {
  const auto add_sleeper = [&](Time wake_time) {
    JobWrite write = NewJob(kWaiting);
    write.record.status.wake_time = wake_time;
    return Commit(write);
  };
  const JobId parked = add_sleeper(kParked);
  const Ids ids = {add_sleeper(At(9)), add_sleeper(At(5)), add_sleeper(At(7))};
  EXPECT_EQ(IdsOf(writer().ClaimDue(At(4), 9)), Ids{});
  EXPECT_EQ(IdsOf(writer().ClaimDue(At(9), 2)), (Ids{ids[0], ids[1]}));
  EXPECT_EQ(IdsOf(writer().ClaimDue(At(9), 2)), Ids{ids[2]});
  writer().Unpark();
  EXPECT_EQ(IdsOf(writer().ClaimDue(At(9), 2)), Ids{parked});
}

TEST_P(Conformance, ADependantIsDueWhenAllSucceedOrOneDoesNot) {
  const auto due = [&] { return IdsOf(writer().ClaimDue(At(0), 9)); };
  const JobId a = Add(kQueued);
  const JobId b = Add(kQueued);
  const JobId c = Add(kQueued);
  const JobId done = Add(kSucceeded);
  const JobId on_both = Add(kWaiting, {.after = {a, done}, .input_from = {b, a, b}});
  const JobId on_failure = Add(kWaiting, {.after = {b, c}});
  EXPECT_EQ(due(), Ids{});

  const Ids at_once = {Add(kWaiting, {.after = {done}}), Add(kWaiting, {.after = {a, 1 << 30}}),
                       Add(kWaiting, {.after = {a, Add(kCancelled)}})};
  EXPECT_EQ(due(), at_once);
  Finish(a, kSucceeded);
  EXPECT_EQ(due(), Ids{});
  Finish(c, kFailed);
  EXPECT_EQ(due(), Ids{on_failure});
  Finish(b, kSucceeded);
  EXPECT_EQ(due(), Ids{on_both});
}

TEST_P(Conformance, ADependantMayArriveInTheCommitThatEndsItsParent) {
  for (const bool parent_first : {true, false}) {
    const JobRecord parent = writer().Seize(Add(kQueued)).value();
    const JobWrite child = NewJob(kWaiting, {.after = {parent.id}});
    std::vector<JobWrite> writes = {child, Change(parent, kSucceeded)};
    if (parent_first) std::ranges::reverse(writes);
    writer().Commit(writes);
    EXPECT_EQ(IdsOf(writer().ClaimDue(At(0), 9)), Ids{child.record.id});
  }
}

// The backlogs that `jobs`, which are all free, add up to.
std::vector<Backlog> BacklogsOf(const std::map<JobId, JobRecord>& jobs) {
  std::map<std::pair<std::string, std::string>, Backlog> by_name;
  for (const auto& [id, job] : jobs) {
    const JobSpec& spec = *job.spec;
    Backlog& backlog =
        by_name.try_emplace({spec.pool, spec.kind}, spec.pool, spec.kind, 0, 0, Time::max())
            .first->second;
    ++(job.status.state == kQueued ? backlog.queued : backlog.waiting);
    if (job.status.state != kQueued) continue;
    backlog.oldest_queued =
        std::min(backlog.oldest_queued, std::max(job.status.create_time, job.status.wake_time));
  }
  std::vector<Backlog> backlogs;
  backlogs.reserve(by_name.size());
  for (const auto& [name, backlog] : by_name) backlogs.push_back(backlog);
  return backlogs;
}

std::vector<std::string> Describe(const std::vector<Backlog>& backlogs) {
  std::vector<std::string> lines;
  lines.reserve(backlogs.size());
  for (const Backlog& b : backlogs) {
    lines.push_back(fmt::format("{}/{}: {} waiting, {} queued since {}", b.pool, b.kind, b.waiting,
                                b.queued,
                                b.queued > 0 ? b.oldest_queued.time_since_epoch().count() : 0));
  }
  std::ranges::sort(lines);
  return lines;
}

TEST_P(Conformance, BacklogsFollowEveryChange) {
  std::mt19937 random(2);
  const auto name = [&] { return std::to_string(random() % 2); };
  std::map<JobId, JobRecord> free;
  Ids unfinished;
  for (int step = 0; step < 300; ++step) {
    const State state = std::array{kQueued, kQueued, kWaiting, kCancelled}[random() % 4];
    JobWrite write;
    if (unfinished.empty() || random() % 3 == 0) {
      write = NewJob(state, {.kind = name(), .pool = name()});
      write.record.status.create_time = At(step);
      unfinished.push_back(write.record.id);
    } else {
      write = Change(writer().Seize(unfinished[random() % unfinished.size()]).value(), state);
      write.record.status.wake_time = At(static_cast<int>(random() % 300));
    }
    write.release = random() % 4 != 0;
    const JobId id = Commit(write);

    free.erase(id);
    if (IsFinal(state)) std::erase(unfinished, id);
    if (!IsFinal(state) && write.release) free[id] = write.record;
    ASSERT_EQ(Describe(writer().Backlogs()), Describe(BacklogsOf(free))) << "step " << step;
  }
}

}  // namespace
}  // namespace cleave
