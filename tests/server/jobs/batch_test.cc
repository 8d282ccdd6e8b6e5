#include <atomic>
#include <thread>

#include "tests/server/jobs/engine_fixture.h"

namespace cleave {
namespace {

std::vector<std::string> Numbers(int count) {
  std::vector<std::string> numbers(count);
  for (int i = 0; i < count; ++i) numbers[i] = std::to_string(i);
  return numbers;
}

class Batch : public EngineFixture {
 protected:
  std::shared_ptr<Answer> SubmitBatch(JobSpec spec, const std::vector<std::string>& items) {
    ItemWriter writer(scratch);
    for (const std::string& item : items) writer.Add(item);
    spec.batch = true;
    spec.item_count = writer.count();
    Submission submission{std::move(spec), writer.Finish()};
    if (!submission.spec.ephemeral) engine->Save(submission.input);
    return Send(std::move(submission));
  }

  // Follows a batch to its end, as a client does. A failed item reads "!" and its error.
  std::vector<std::string> Results(Answer& answer) {
    std::vector<std::string> results;
    ItemCursor cursor;
    for (size_t read = 0;; ++read) {
      size_t seen = 0;
      const JobRecord job = answer.Await([&](const JobRecord&) { return seen++ == read; });
      for (std::vector<ItemRun> runs; !(runs = engine->ReadItems(job, answer, cursor)).empty();) {
        for (const ItemRun& run : runs) {
          for (std::string_view rest = run.packed.view(); !rest.empty();) {
            results.push_back((run.failed ? "!" : "") + std::string(TakeResult(rest).text));
          }
        }
      }
      if (IsFinal(job.status.state)) return results;
    }
  }
};

TEST_F(Batch, ResultsComeInOrderWhateverTheirSize) {
  Threads(4);
  Start();
  std::vector<std::string> items = Numbers(3000);
  items[5] = std::string(3 << 20, 'x');
  items[6].clear();
  for (const bool ephemeral : {false, true}) {
    EXPECT_TRUE(Results(*SubmitBatch({.kind = "echo", .ephemeral = ephemeral}, items)) == items);
  }
  EXPECT_EQ(SubmitBatch({.kind = "echo"}, {})->Final().status.state, State::kSucceeded);
}

TEST_F(Batch, ItemsFillThePool) {
  config.pools[0].type = PoolType::kForkJoin;
  config.pools[0].parallelism = 4;
  std::atomic<int> arrived = 0;
  Declare("meet", [&](Work& work) {
    if (++arrived == 4) gate.Set();
    HoldUntil(work, gate);
  });
  Start();
  EXPECT_EQ(SubmitBatch({.kind = "meet"}, Numbers(4))->Final().status.state, State::kSucceeded);
}

TEST_F(Batch, ALaterJobRunsBetweenItemsOnOneThread) {
  std::string order;
  Declare("note", [&](Work& work) {
    HoldUntil(work, gate);
    order += work.input();
  });
  Start();
  const auto batch = SubmitBatch({.kind = "note"}, Numbers(5));
  batch->In(State::kRunning);
  Submit({.kind = "note"}, "x")->Accepted();
  gate.Set();
  batch->Final();
  EXPECT_LE(order.find('x'), 2) << order;
}

TEST_F(Batch, EachItemHasItsOwnRetriesAndTimeLimit) {
  Threads(2);
  Declare("odd", [&](Work& work) {
    if (work.input() == "slow") HoldUntil(work, gate);
    if (work.input() == "never" || work.attempt() == 1) throw std::runtime_error("no");
    work.Write("yes");
  }).timeout = std::chrono::milliseconds(200);
  Start();
  const auto batch = SubmitBatch({.kind = "odd", .retries = 1}, {"never", "later", "slow"});
  EXPECT_THAT(Results(*batch), testing::ElementsAre("!no", "yes", "!timed out after 200ms"));
  EXPECT_EQ(batch->Final().status.failure.message, "2 of 3 items failed; the first is item 1: no");
}

TEST_F(Batch, FailFastStopsTheOtherItems) {
  Threads(2);
  Declare("one", [&](Work& work) {
    if (work.input() == "1") throw std::runtime_error("no");
    HoldUntil(work, gate);
  });
  Start();
  const auto batch = SubmitBatch({.kind = "one", .fail_fast = true}, Numbers(100));
  EXPECT_THAT(Results(*batch), testing::ElementsAre("!no"));
  EXPECT_EQ(batch->Final().status.failure.message, "item 2 failed: no");
}

TEST_F(Batch, NeitherARestartNorARetryRepeatsAnItemThatSucceeded) {
  std::vector<int> runs(10);
  Declare("step", [&](Work& work) {
    const int item = std::stoi(std::string(work.input()));
    if (++runs[item] == 1 && item == 2) throw std::runtime_error("no");
    if (item == 5) HoldUntil(work, gate);
    Echo(work);
  });
  Start();
  const JobId id = SubmitBatch({.kind = "step"}, Numbers(10))
                       ->Await([](const JobRecord& job) { return job.status.progress.done == 5; })
                       .id;
  Stop();
  gate.Set();
  Start();
  EXPECT_EQ(Follow(id)->Final().status.failure.message,
            "1 of 10 items failed; the first is item 3: no");
  EXPECT_EQ(Results(*Send(engine->PrepareRetry(id, ""))), Numbers(10));
  runs.erase(runs.begin() + 5);
  EXPECT_THAT(runs, testing::ElementsAre(1, 1, 2, 1, 1, 1, 1, 1, 1));
}

TEST_F(Batch, ItemsThatAGroupLeavesAreOfferedAgain) {
  struct Halves : Kind {
    KindInfo Describe() const override { return {.groups = true}; }
    void Run(Work& work) override { Echo(work); }
    void RunGroup(std::span<Work* const> items,
                  FunctionRef<void(std::exception_ptr)> done) override {
      for (Work* item : items.first((items.size() + 1) / 2)) {
        Run(*item);
        done(nullptr);
      }
    }
  };
  Threads(2);
  Declare("halves", std::make_shared<Halves>());
  Start();
  EXPECT_EQ(Results(*SubmitBatch({.kind = "halves"}, Numbers(500))), Numbers(500));
}

TEST_F(Batch, AClientThatDoesNotReadHoldsItsEphemeralBatchBack) {
  const std::string megabyte(1'000'000, 'x');
  Declare("grow", [&](Work& work) { work.Write(megabyte); });
  Start();
  const auto batch = SubmitBatch({.kind = "grow", .ephemeral = true}, Numbers(50));
  batch->Await([](const JobRecord& job) { return job.status.progress.done == 34; });
  // The pool's one thread is free, and the batch does not take it.
  Submit({.kind = "echo"})->Final();
  EXPECT_EQ(batch->records().back().status.progress.done, 34);
  EXPECT_EQ(Results(*batch).size(), 50);
}

TEST_F(Batch, ACancelReachesABatchInAPausedPool) {
  Start();
  const auto batch = SubmitBatch({.kind = "hold"}, Numbers(3));
  const JobId id = batch->In(State::kRunning).id;
  engine->SetPaused("main", true);
  gate.Set();
  EXPECT_EQ(Cancel(id).status.state, State::kCancelled);
}

}  // namespace
}  // namespace cleave
