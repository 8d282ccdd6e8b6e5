// A single job's life.

#include <fcntl.h>

#include <atomic>
#include <numeric>
#include <random>
#include <thread>

#include "tests/server/jobs/engine_fixture.h"

namespace cleave {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using Life = EngineFixture;

uint64_t Unaccounted(const PoolStats& pool) {
  uint64_t jobs = 0;
  for (const KindStats& kind : pool.kinds) {
    jobs += kind.submitted - std::reduce(kind.finished.begin(), kind.finished.end());
  }
  return jobs - pool.queued - pool.running - pool.waiting;
}

TEST_F(Life, AResultIsInTheStoreWhenItIsReported) {
  Start();
  const JobRecord job = Submit({.kind = "echo"}, "hello")->Final();
  EXPECT_EQ(job.status.output.view(), "hello");
  EXPECT_EQ(store->Get(job.id)->status.output.view(), "hello");
}

class LargeInput : public EngineFixture {
 protected:
  std::shared_ptr<Answer> SendLarge(JobSpec spec) {
    Spool spool(scratch);
    spool.Append(text);
    Submission submission{std::move(spec), spool.Finish()};
    engine->Save(submission.input);
    return Send(std::move(submission));
  }

  const std::string text = std::string(2 * kMemoryLimit, 'i');
};

TEST_F(LargeInput, ReachesEveryAttemptAndLeavesNoFile) {
  pool().prestart = true;
  Declare("second", [&](Work& work) {
    EXPECT_TRUE(work.input() == text);
    if (work.attempt() == 1) throw std::runtime_error("again");
    Echo(work);
  });
  Start();
  const JobId id = SendLarge({.kind = "second", .retries = 1})->Final().id;
  EXPECT_TRUE(engine->ReadOutput(engine->Get(id)).view() == text);
  Stop();
  EXPECT_TRUE(is_empty(scratch));
}

TEST_F(LargeInput, IsCheckedIfItHadToWait) {
  Start();
  engine->SetPaused("main", true);
  const auto answer = SendLarge({.kind = "echo"});
  // The clerk answers this once it has done with the acceptance.
  Follow(answer->Accepted().id)->Accepted();
  const std::filesystem::path blob = *std::filesystem::directory_iterator(dir / "blobs");
  WriteAll(OpenFile(blob, O_WRONLY).get(), "damage", "write");
  engine->SetPaused("main", false);
  EXPECT_THAT(answer->Final().status.failure.message, HasSubstr("wrong checksum"));
}

TEST_F(Life, FinishCancelAndTimeOutRaceToOneFinalState) {
  Threads(4);
  Declare("nap", [](Work& work) {
    std::this_thread::sleep_for(std::chrono::microseconds(std::stoi(std::string(work.input()))));
  });
  Start();
  std::mt19937 random(7);
  std::array<uint64_t, kStateNames.names.size()> seen{};
  for (int round = 0; round < 60; ++round) {
    std::vector<std::shared_ptr<Answer>> answers(6);
    for (auto& answer : answers) {
      answer = Submit({.kind = "nap",
                       .timeout = std::chrono::microseconds(1 + random() % 2000),
                       .retries = random() % 2,
                       .ephemeral = random() % 3 == 0},
                      std::to_string(random() % 2000));
    }
    for (const auto& answer : answers) {
      const JobId id = answer->Accepted().id;
      std::optional<State> cancelled;
      if (id == 0) engine->Forget(*answer);
      if (id != 0 && random() % 2 == 0) cancelled = Cancel(id).status.state;
      EXPECT_EQ(Unaccounted(engine->Stats("main")), 0);

      const State state = answer->Final().status.state;
      EXPECT_EQ(cancelled.value_or(state), state);
      EXPECT_EQ(id == 0 ? state : engine->Get(id).status.state, state);
      EXPECT_EQ(std::ranges::count_if(answer->records(),
                                      [](const auto& job) { return IsFinal(job.status.state); }),
                1);
      ++seen[static_cast<size_t>(state)];
    }
  }
  const PoolStats stats = engine->Stats("main");
  EXPECT_EQ(std::ranges::find(stats.kinds, "nap", &KindStats::kind)->finished, seen);
  EXPECT_EQ(stats.queued + stats.running + stats.waiting, 0);
}

TEST_F(Life, RetriesKeepEveryErrorAndSpareBadInput) {
  Declare("flaky", [](Work& work) {
    if (work.input() == "bad") throw BadInput("no use");
    if (work.attempt() < 3) throw std::runtime_error("try " + std::to_string(work.attempt()));
  }).retries = 2;
  Start();
  for (const bool ephemeral : {false, true}) {
    const JobStatus good = Submit({.kind = "flaky", .ephemeral = ephemeral})->Final().status;
    EXPECT_EQ(good.state, State::kSucceeded);
    EXPECT_THAT(good.failed_attempts, ElementsAre(testing::Field(&FailedAttempt::error, "try 1"),
                                                  testing::Field(&FailedAttempt::error, "try 2")));
    const JobStatus bad = Submit({.kind = "flaky", .ephemeral = ephemeral}, "bad")->Final().status;
    EXPECT_EQ(bad.attempts, 1);
    EXPECT_TRUE(bad.failure.bad_input);
  }
}

TEST_F(Life, ARequestIdSentTwiceInOneCommitMakesOneJob) {
  Start();
  std::vector<std::shared_ptr<Answer>> answers;
  std::vector<Submission> submissions;
  for (const char* input : {"a", "a", "b"}) {
    submissions.push_back({{.kind = "echo", .request_id = "once"},
                           Bytes::From(input),
                           {answers.emplace_back(std::make_shared<Answer>())}});
  }
  engine->Submit(submissions);
  EXPECT_EQ(answers[0]->Accepted().id, answers[1]->Accepted().id);
  EXPECT_EQ(answers[2]->Refused(), Refusal::Reason::kRequestIdReused);
}

TEST_F(Life, ADependantTakesOutputsOrNamesTheJobThatFailed) {
  Start();
  const JobId first = Submit({.kind = "echo"}, "a")->Accepted().id;
  const JobId held = Submit({.kind = "hold"})->Accepted().id;
  const auto joined = Submit({.kind = "echo", .input_from = {first, first}});
  const auto doomed = Submit({.kind = "echo", .after = {first, held}});
  doomed->In(State::kWaiting);
  Cancel(held);
  EXPECT_EQ(joined->Final().status.output.view(), "aa");
  EXPECT_THAT(doomed->Final().status.failure.message, HasSubstr("job " + std::to_string(held)));
  EXPECT_EQ(Submit({.kind = "echo", .after = {999}})->Refused(), Refusal::Reason::kNotFound);
}

TEST_F(Life, ARestartKeepsTheOrderOfMoreJobsThanTheQueueHolds) {
  std::vector<int> order;
  Declare("note", [&](Work& work) { order.push_back(std::stoi(std::string(work.input()))); });
  Start();
  const auto interrupted = Submit({.kind = "hold"});
  interrupted->In(State::kRunning);
  JobId last = 0;
  // Padded, so that the inputs have to be read back from the store.
  for (int i = 0; i < 30; ++i) {
    last = Submit({.kind = "note"}, std::to_string(i) + std::string(2000, ' '))->Accepted().id;
  }
  pool().queue.capacity = 2;
  Start();
  EXPECT_EQ(interrupted->Refused(), Refusal::Reason::kShuttingDown);
  EXPECT_EQ(Submit({.kind = "echo"})->Refused(), Refusal::Reason::kQueueFull);
  EXPECT_EQ(Unaccounted(engine->Stats("main")), 0);
  gate.Set();
  Follow(last)->Final();
  EXPECT_EQ(order.size(), 30);
  EXPECT_TRUE(std::ranges::is_sorted(order));
}

TEST_F(Life, AJobWaitsWhileItsKindIsMissing) {
  Start();
  const JobId id = Submit({.kind = "hold"})->In(State::kRunning).id;
  const EngineConfig whole = config;
  config.kinds.pop_back();
  Start();
  const auto answer = Follow(id);
  EXPECT_THAT(answer->In(State::kWaiting).status.wait_reason, HasSubstr("unknown kind \"hold\""));
  gate.Set();
  engine->Reconfigure(whole);
  EXPECT_EQ(answer->Final().status.state, State::kSucceeded);
}

TEST_F(Life, BlockedSubmissionsEnterInOrderAndLeaveWithTheirCall) {
  std::string order;
  Declare("note", [&](Work& work) { order += work.input(); });
  pool().queue.capacity = 1;
  pool().rejection = Rejection::kBlock;
  Start();
  Submit({.kind = "hold"})->In(State::kRunning);
  std::vector<std::shared_ptr<Answer>> answers;
  for (const char* input : {"a", "b", "c", "d"}) answers.push_back(Submit({.kind = "note"}, input));
  answers[0]->Accepted();
  engine->Forget(*answers[2]);
  answers[2]->Refused();
  EXPECT_TRUE(answers[1]->records().empty());
  gate.Set();
  answers[3]->Final();
  EXPECT_EQ(order, "abd");
}

TEST_F(Life, ASubmissionBlockedAtAPoolThatIsReplacedGetsIn) {
  pool().rejection = Rejection::kBlock;
  Start();
  for (int i = 0; i < 8; ++i) Submit({.kind = "hold"})->Accepted();
  pool().queue.capacity = 1;
  Start();
  const auto blocked = Submit({.kind = "echo"});
  while (engine->Stats("main").rejected == decltype(PoolStats::rejected){}) {
    std::this_thread::yield();
  }
  pool().queue.type = QueueType::kPriority;
  engine->Reconfigure(config);
  gate.Set();
  EXPECT_EQ(blocked->Final().status.state, State::kSucceeded);
}

TEST_F(Life, ARefusedJobIsNotAlsoCancelledWithItsCall) {
  struct Leaver : Answer {
    void OnRefusal(uint64_t tag, const Refusal& /*refusal*/) override {
      if (tag == 1) std::thread([&] { engine->Forget(*this); }).join();
    }
    Engine* engine = nullptr;
  };
  pool().queue = {.type = QueueType::kSynchronous, .capacity = 0};
  Start();
  Submit({.kind = "hold"})->In(State::kRunning);
  const auto leaver = std::make_shared<Leaver>();
  leaver->engine = &*engine;
  std::vector<Submission> submissions;
  for (const uint64_t tag : {0, 1}) {
    submissions.push_back(
        {{.kind = "echo", .ephemeral = true}, {}, {leaver, tag, Interest::kResult}});
  }
  engine->Submit(submissions);
  EXPECT_TRUE(leaver->records().empty());
}

TEST_F(Life, WhateverAKindsCheckThrowsMakesTheRequestInvalid) {
  struct Fussy : LambdaKind {
    using LambdaKind::LambdaKind;
    void Check(const Params& params) const override {
      if (params.empty()) throw std::out_of_range("no such size");
      throw 7;  // NOLINT(hicpp-exception-baseclass)
    }
  };
  Declare("fussy", std::make_shared<Fussy>(
                       Echo, KindInfo{.params = {{.name = "size", .default_value = "1"}}}));
  Start();
  for (const Params& params : {Params{}, Params{{"size", "2"}}}) {
    EXPECT_EQ(Submit({.kind = "fussy", .params = params})->Refused(),
              Refusal::Reason::kInvalidRequest);
  }
}

TEST_F(Life, SpawnedTasksUseThePoolAndPassOnTheirError) {
  Threads(3);
  std::atomic<int> arrived = 0;
  Declare("meet", [&](Work& work) {
    for (int i = 0; i < 3; ++i) {
      work.Spawn([&] {
        if (++arrived == 3) gate.Set();
        HoldUntil(work, gate);
        work.Spawn([] { throw BadInput("a grandchild failed"); });
      });
    }
    work.Await();
  });
  Start();
  EXPECT_EQ(Submit({.kind = "meet"})->Final().status.failure.message, "a grandchild failed");
}

TEST_F(Life, ALongLogKeepsItsStartAndItsEnd) {
  config.jobs.limits.log_size = 8;
  Declare("talk", [](Work& work) { work.Log("startle a weekend"); });
  Start();
  const std::vector<LogChunk> log = engine->ReadLog(Submit({.kind = "talk"})->Final().id, 0, 0);
  ASSERT_EQ(log.size(), 2);
  EXPECT_EQ(log[0].text, "star");
  EXPECT_EQ(log[1].text, "kend");
  EXPECT_EQ(log[1].offset, 13);
}

}  // namespace
}  // namespace cleave
