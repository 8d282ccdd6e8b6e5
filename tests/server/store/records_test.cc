// Conformance: what is written is what is read.
#include <algorithm>
#include <atomic>
#include <random>
#include <thread>

#include <fmt/format.h>

#include "tests/server/store/conformance.h"

namespace cleave {
namespace {

using namespace std::chrono_literals;
using namespace std::string_literals;
using enum State;

auto Members(const JobSpec& s) {
  return std::tie(s.kind, s.pool, s.request_id, s.fingerprint, s.params, s.labels, s.priority,
                  s.timeout, s.retries, s.after, s.input_from, s.retry_of, s.batch, s.fail_fast,
                  s.item_count);
}

auto Members(const FailedAttempt& a) {
  return std::tie(a.number, a.start_time, a.end_time, a.error);
}

auto Members(const JobStatus& s) {
  return std::tie(s.state, s.failure.message, s.failure.bad_input, s.output.data, s.progress,
                  s.attempts, s.failures, s.crashes, s.create_time, s.start_time, s.end_time,
                  s.wake_time, s.wait_reason);
}

TEST_P(Conformance, KeepsEveryField) {
  JobWrite write = NewJob(kFailed, {.kind = "sort",
                                    .pool = "größe",
                                    .request_id = "a\0'\xff"s,
                                    .fingerprint = UINT64_MAX,
                                    .params = {{"", "\0"s}, {"top", ""}},
                                    .labels = {{"team", "it's"}},
                                    .priority = INT32_MIN,
                                    .timeout = 90s,
                                    .retries = 0,
                                    .after = {7, 5},
                                    .input_from = {9, 9},
                                    .retry_of = 3,
                                    .batch = true,
                                    .fail_fast = true,
                                    .item_count = 10'000'000});
  write.record.status = {.state = kFailed,
                         .failure = {"no", true},
                         .output = Bytes::From("\0out"s),
                         .progress = {1, 2, 3},
                         .attempts = 4,
                         .failures = 5,
                         .crashes = 6,
                         .failed_attempts = {{1, At(5), At(2), "first"}, {2, {}, At(9), ""}},
                         .create_time = At(1),
                         .start_time = At(-1),
                         .end_time = At(3),
                         .wake_time = kParked,
                         .wait_reason = "why"};
  const JobId id = Commit(write);
  Reopen();

  const JobRecord job = store().Get(id).value();
  const JobStatus& status = write.record.status;
  EXPECT_TRUE(Members(*job.spec) == Members(*write.record.spec));
  EXPECT_TRUE(Members(job.status) == Members(status));
  ASSERT_EQ(job.status.failed_attempts.size(), 2);
  for (const int i : {0, 1}) {
    EXPECT_TRUE(Members(job.status.failed_attempts[i]) == Members(status.failed_attempts[i]));
  }
  EXPECT_FALSE(store().Get(id + 1));
  EXPECT_EQ(Refused([&] { store().ReadInput(id + 1); }).reason, Refusal::Reason::kNotFound);
}

TEST_P(Conformance, KeepsBytesOfEverySize) {
  for (const uint64_t size :
       {0UL, 1UL, kHeldInputLimit, kHeldInputLimit + 1, kMemoryLimit, kMemoryLimit + 1}) {
    SCOPED_TRACE(size);
    const std::string input(size, 'i');
    const std::string output(size, '\0');
    JobWrite write = NewJob(kQueued);
    write.record.input = Saved(input);
    const JobId id = Commit(write);

    const JobRecord held = writer().Seize(id).value();
    EXPECT_EQ(held.input.size, size);
    EXPECT_TRUE(size > kHeldInputLimit || held.input.data == input);
    write = Change(held, kSucceeded);
    write.record.status.output = Saved(output);
    Commit(write);
    Reopen();
    TidyFully(At(0));

    EXPECT_TRUE(Loaded(store().ReadInput(id)) == input);
    EXPECT_TRUE(Loaded(store().Get(id)->status.output) == output);
    const JobRecord listed = store().List({}).jobs.at(0);
    EXPECT_EQ(std::pair(listed.input.size, listed.status.output.size), std::pair(size, size));
    EXPECT_EQ(listed.input.data + listed.status.output.data, "");
  }
}

TEST_P(Conformance, NeverReusesAnId) {
  const JobId id = Add(kSucceeded);
  EXPECT_GE(id, 1);
  writer().Delete(id);
  Reopen();
  const Ids ids = writer().ReserveIds(2);
  EXPECT_LT(id, ids.at(0));
  EXPECT_LT(ids.at(0), ids.at(1));
}

TEST_P(Conformance, GivesARequestIdToOneJob) {
  std::vector<JobWrite> writes;
  Ids losers;
  const JobId first = Add(kQueued, {.request_id = "r10"});
  for (int i = 0; i < 150; ++i) {
    writes.push_back(NewJob(kQueued, {.request_id = fmt::format("r{}", i % 140)}));
    if (i == 10 || i >= 140) losers.push_back(writes.back().record.id);
  }
  writes.push_back(NewJob(kQueued));
  writes.push_back(NewJob(kQueued));
  EXPECT_EQ(writer().Commit(writes), losers);
  EXPECT_FALSE(store().Get(losers[0]));
  EXPECT_EQ(writer().Backlogs().at(0).queued, 142);
  Reopen();

  const std::vector<std::string_view> wanted = {"z", "r10", "r", "r0", "", "r10", "r10x", "r99"};
  Ids found;
  for (const auto& job : writer().FindRequests(wanted)) found.push_back(job ? job->id : 0);
  EXPECT_EQ(found, (Ids{0, first, 0, writes[0].record.id, 0, first, 0, writes[99].record.id}));

  Finish(first, kCancelled);
  writer().Delete(first);
  Add(kQueued, {.request_id = "r10"});
}

TEST_P(Conformance, ListsWhatAScanWouldFind) {
  std::mt19937 random(1);
  // Mostly "0", so that the other values leave long gaps.
  const auto skewed = [&] { return std::to_string(random() % 400 == 0 ? 2 : random() % 9 / 8); };
  std::vector<JobWrite> writes;
  writes.reserve(3000);
  while (writes.size() < 3000) {
    const auto state = skewed() == "0" ? kSucceeded : static_cast<State>(random() % 8);
    writes.push_back(NewJob(
        state, {.kind = skewed(), .pool = skewed(), .labels = {{"a", skewed()}, {"b", skewed()}}}));
  }
  writer().Commit(writes);
  for (JobWrite& write : writes) {
    if (write.record.status.state != kRunning || random() % 2 == 0) continue;
    Finish(write.record.id, write.record.status.state = kTimedOut);
  }

  for (int round = 0; round < 60; ++round) {
    const auto any = [&] { return random() % 3 == 0 ? std::to_string(random() % 4) : ""; };
    JobQuery query{.pool = any(), .kind = any(), .limit = 20 + random() % 300};
    if (random() % 2 == 0) query.state = static_cast<State>(random() % 8);
    for (const char* key : {"a", "b"}) {
      if (const std::string value = any(); !value.empty()) query.labels[key] = value;
    }
    Ids expected;
    for (const JobWrite& write : writes) {
      const JobSpec& spec = *write.record.spec;
      const State state = write.record.status.state;
      if (spec.pool.starts_with(query.pool) && spec.kind.starts_with(query.kind) &&
          query.state.value_or(state) == state &&
          std::ranges::includes(spec.labels, query.labels)) {
        expected.push_back(write.record.id);
      }
    }
    std::ranges::reverse(expected);
    Ids listed;
    do {
      const JobPage page = store().List(query);
      EXPECT_LE(page.jobs.size(), query.limit);
      for (const JobRecord& job : page.jobs) listed.push_back(job.id);
      query.before = page.next;
    } while (query.before != 0);
    EXPECT_EQ(listed, expected) << "round " << round;
  }
}

TEST_P(Conformance, ReadsItemRunsInEitherOrder) {
  JobWrite write = NewJob(kRunning, {.batch = true, .item_count = 10});
  write.release = false;
  write.item_runs = {{.first = 7, .count = 3, .failed = true, .packed = Saved("late")},
                     {.first = 0, .count = 2, .packed = Saved(Large('b'))}};
  const JobId id = Commit(write);
  write.is_new = false;
  write.item_runs = {{.first = 2, .count = 3, .packed = Saved("middle")}};
  Commit(write);
  // As after a commit whose outcome was not known.
  Commit(write);
  Reopen();
  TidyFully(At(0));

  const auto read = [&](ItemCursor cursor, uint64_t max_bytes) {
    std::string text;
    for (const ItemRun& run : store().ReadItems(id, cursor, max_bytes)) {
      text += fmt::format("#{}:{}+{}{}={} ", run.sequence, run.first, run.count,
                          run.failed ? "!" : "", Loaded(run.packed).substr(0, 4));
    }
    return text;
  };
  EXPECT_EQ(read({}, 1 << 30), "#2:0+2=bbbb #3:2+3=midd #1:7+3!=late ");
  EXPECT_EQ(read({}, 100), "#2:0+2=bbbb ");
  EXPECT_EQ(read({.position = 2}, 100), "#3:2+3=midd #1:7+3!=late ");
  EXPECT_EQ(read({.position = 10}, 100), "");
  EXPECT_EQ(read({.position = UINT64_MAX}, 100), "");
  EXPECT_EQ(read({.unordered = true, .position = 1}, 1 << 30), "#2:0+2=bbbb #3:2+3=midd ");
}

TEST_P(Conformance, CutsTheMiddleOfALog) {
  JobWrite write = NewJob(kRunning);
  write.release = false;
  write.log = {{1, 2, "xx"}, {2, 0, "aa"}, {2, 2, "bb"}, {2, 4, "cc"}};
  const JobId id = Commit(write);
  write.is_new = false;
  write.log = {{2, 6, "dd"}};
  write.log_cut_from = 1;
  write.log_cut_to = 5;
  Commit(write);

  const auto read = [&](uint32_t attempt, uint64_t offset) {
    std::string text;
    for (const LogChunk& chunk : store().ReadLog(id, attempt, offset)) {
      text += fmt::format("{}@{}={} ", chunk.attempt, chunk.offset, chunk.text);
    }
    return text;
  };
  EXPECT_EQ(read(0, 0), "1@2=xx 2@0=aa 2@4=cc 2@6=dd ");
  EXPECT_EQ(read(1, 3), "2@0=aa 2@4=cc 2@6=dd ");
  EXPECT_EQ(read(2, 6), "2@6=dd ");
}

TEST_P(Conformance, ReadersSeeWholeCommits) {
  constexpr size_t kGroup = 5;
  std::atomic<bool> done = false;
  const auto read = [&] {
    while (!done) {
      const JobPage page = store().List({.limit = 1000});
      ASSERT_EQ(page.jobs.size() % kGroup, 0);
      if (page.jobs.empty()) continue;
      ASSERT_EQ(store().Get(page.jobs.front().id).value().status.state, kSucceeded);
    }
  };
  const std::jthread first(read);
  const std::jthread second(read);
  for (int commit = 0; commit < 50; ++commit) {
    std::vector<JobWrite> writes(kGroup);
    std::ranges::generate(writes, [&] { return NewJob(kSucceeded); });
    writer().Commit(writes);
  }
  done = true;
}

TEST_P(Conformance, RemembersPausedPools) {
  for (const char* pool : {"a", "b", "b"}) writer().SetPaused(pool, true);
  for (const char* pool : {"a", "c"}) writer().SetPaused(pool, false);
  Reopen();
  EXPECT_EQ(writer().PausedPools(), std::vector<std::string>{"b"});
}

}  // namespace
}  // namespace cleave
