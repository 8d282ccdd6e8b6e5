// Jobs that are submitted together must fare as if they had come one by one.
#include <latch>

#include "tests/server/jobs/engine_fixture.h"

namespace cleave {
namespace {

// Gives each tag an Answer of its own.
class Answers : public Listener {
 public:
  explicit Answers(size_t count) : answers_(count) {}

  Answer& operator[](size_t tag) { return answers_.at(tag); }

  void OnRecord(uint64_t tag, const JobRecord& record, bool more) override {
    answers_.at(tag).OnRecord(tag, {.id = record.id, .status = record.status}, more);
  }
  void OnRefusal(uint64_t tag, const Refusal& refusal) override {
    answers_.at(tag).OnRefusal(tag, refusal);
  }

 private:
  std::vector<Answer> answers_;
};

class TogetherTest : public EngineFixture {
 protected:
  // Each job's input is its tag, as is the end of its request id. Returns how many were taken.
  size_t SendTogether(const JobSpec& spec, size_t count, const std::string& request = "") {
    std::vector<std::string> inputs(count);
    std::vector<std::string> request_ids(count);
    std::vector<JobView> jobs(count);
    for (size_t i = 0; i < count; ++i) {
      inputs[i] = std::to_string(i);
      request_ids[i] = request + '/' + inputs[i];
      jobs[i] = {i, inputs[i], request_ids[i]};
    }
    answers = std::make_shared<Answers>(count);
    return engine->SubmitTogether(spec, jobs, {answers, 0, Interest::kResult});
  }

  JobRecord Final(size_t tag) { return (*answers)[tag].Final(); }

  void ExpectEchoes(size_t count) {
    for (size_t i = 0; i < count; ++i) {
      const JobStatus status = Final(i).status;
      EXPECT_EQ(status.output.data, std::to_string(i));
      EXPECT_EQ(status.attempts, 1);
      EXPECT_LE(status.create_time, status.start_time);
      EXPECT_LE(status.start_time, status.end_time);
    }
  }

  // The pool has had these jobs and no others.
  void ExpectCounts(uint64_t submitted, State state, uint64_t finished) {
    const PoolStats stats = engine->Stats("main");
    uint64_t all_submitted = 0;
    uint64_t in_state = 0;
    for (const KindStats& kind : stats.kinds) {
      all_submitted += kind.submitted;
      in_state += kind.finished[static_cast<size_t>(state)];
    }
    EXPECT_EQ(all_submitted, submitted);
    EXPECT_EQ(in_state, finished);
    EXPECT_EQ(stats.queued + stats.running, submitted - finished);
  }

  std::shared_ptr<Answers> answers;
};

const JobSpec kEphemeralEcho{.kind = "echo", .ephemeral = true};

TEST_F(TogetherTest, EphemeralJobsAreEachAnsweredAndCounted) {
  Threads(4);
  Start();
  ASSERT_EQ(SendTogether(kEphemeralEcho, 200), 200);
  ExpectEchoes(200);
  ExpectCounts(200, State::kSucceeded, 200);
}

TEST_F(TogetherTest, TheyRunAtTheSameTime) {
  std::latch all_running(4);
  Threads(4);
  Declare("meet", [&](Work& work) {
    all_running.arrive_and_wait();
    Echo(work);
  });
  Start();
  SendTogether({.kind = "meet", .ephemeral = true}, 4);
  ExpectEchoes(4);
  Stop();
}

TEST_F(TogetherTest, OnlyThoseThatFitAreTakenAndTheOldestMayBeEvicted) {
  pool().queue.capacity = 3;
  pool().rejection = Rejection::kDiscardOldest;
  Start();
  engine->SetPaused("main", true);
  EXPECT_EQ(SendTogether(kEphemeralEcho, 10), 3);
  ExpectCounts(3, State::kDiscarded, 0);

  const auto late = Submit(kEphemeralEcho);
  EXPECT_EQ(Final(0).status.state, State::kDiscarded);
  ExpectCounts(4, State::kDiscarded, 1);
  engine->SetPaused("main", false);
  EXPECT_EQ(Final(2).status.output.data, "2");
  late->Final();
  EXPECT_TRUE((*answers)[3].records().empty());
}

TEST_F(TogetherTest, ThoseThatNeedMoreThanOneRunAreLeft) {
  Start();
  EXPECT_EQ(SendTogether({.kind = "echo", .timeout = kPatience, .ephemeral = true}, 9), 0);
  EXPECT_EQ(SendTogether({.kind = "echo", .retries = 1, .ephemeral = true}, 9), 0);
  EXPECT_EQ(SendTogether({.kind = "unknown", .ephemeral = true}, 9), 0);
  EXPECT_EQ(SendTogether({.kind = "hold"}, 9), 0);
  ExpectCounts(0, State::kSucceeded, 0);
}

TEST_F(TogetherTest, TheyEndWithTheirCall) {
  Threads(1);
  Start();
  SendTogether({.kind = "hold", .ephemeral = true}, 9);
  engine->Forget(*answers);
  EXPECT_EQ(Final(8).status.state, State::kCancelled);
  for (size_t i = 0; i < 8; ++i) Final(i);
  ExpectCounts(9, State::kCancelled, 9);
}

TEST_F(TogetherTest, AShutdownRefusesThoseThatItCutsOff) {
  Threads(1);
  Start();
  SendTogether({.kind = "hold", .ephemeral = true}, 9);
  engine->Drain({});
  for (size_t i = 0; i < 9; ++i) EXPECT_EQ((*answers)[i].Refused(), Refusal::Reason::kShuttingDown);
}

TEST_F(TogetherTest, DurableJobsAreStoredInOrderAndOnlyOnce) {
  pool().prestart = true;
  Start();
  for (int repeat = 0; repeat < 3; ++repeat) {
    ASSERT_EQ(SendTogether({.kind = "echo"}, 50), 50);
    ExpectEchoes(50);
    for (size_t i = 0; i < 50; ++i) EXPECT_EQ(Final(i).id, i + 1);
    ExpectCounts(50, State::kSucceeded, 50);
  }
  Start();
  EXPECT_EQ(engine->Get(50).status.output.data, "49");
}

TEST_F(TogetherTest, DurableJobsThatOutlastTheirHeadStartRunAsUsual) {
  Threads(2);
  const auto slow_echo = [&](Work& work) {
    if (work.input() == "3") HoldUntil(work, gate);
    Echo(work);
  };
  Declare("slow", slow_echo, {.pure = true});
  Start();
  SendTogether({.kind = "slow"}, 9);
  Final(8);
  EXPECT_FALSE(IsFinal(engine->Get(4).status.state));
  gate.Set();
  ExpectEchoes(9);
  ExpectCounts(9, State::kSucceeded, 9);
}

TEST_F(TogetherTest, DurableJobsMayHaveMoreOutputThanAHeadStartKeeps) {
  constexpr size_t kSize = 100'000;
  const auto inflate = [](Work& work) { work.Write(std::string(kSize, work.input()[0])); };
  pool().prestart = true;
  Declare("inflate", inflate, {.pure = true});
  Start();
  SendTogether({.kind = "inflate"}, 9);
  for (size_t i = 0; i < 9; ++i)
    EXPECT_EQ(Final(i).status.output.data, std::string(kSize, '0' + i));
}

TEST_F(TogetherTest, DurableJobsDoNotPassAnEarlierOne) {
  Threads(1);
  pool().prestart = true;
  Start();
  for (int round = 0; round < 20; ++round) {
    const auto earlier = Submit({.kind = "echo"});
    SendTogether({.kind = "echo"}, 9, "round " + std::to_string(round));
    EXPECT_LE(earlier->Final().status.end_time, Final(0).status.start_time);
  }
}

TEST_F(TogetherTest, DurableJobsKeepTheirIdsLogsAndFailures) {
  const auto mixed = [](Work& work) {
    if (work.input() == "0") work.Write(work.job_id());
    if (work.input() == "1") work.Log("noted");
    if (work.input() == "2") throw BadInput("no");
  };
  pool().prestart = true;
  Declare("mixed", mixed, {.pure = true});
  Start();
  SendTogether({.kind = "mixed"}, 4);
  EXPECT_EQ(Final(0).status.output.data, "1");
  EXPECT_EQ(engine->ReadLog(Final(1).id, 1, 0).at(0).text, "noted");
  EXPECT_EQ(Final(2).status.failure.message, "no");
  EXPECT_EQ(Final(3).status.state, State::kSucceeded);
}

}  // namespace
}  // namespace cleave
