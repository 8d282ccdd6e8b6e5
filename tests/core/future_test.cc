#include <memory>
#include <string>
#include <vector>

#include "cleave/executor/thread_pool_executor.h"
#include "cleave/future/combine.h"
#include "tests/core/support.h"

namespace cleave {
namespace {

// The sanitizers make each stage several times dearer, and need no more to find a fault.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
constexpr int kLongChain = 50'000;
#else
constexpr int kLongChain = 1'000'000;
#endif

int Increment(int x) { return x + 1; }

TEST(FutureTest, TheFirstCompletionWins) {
  const Promise<int> promise;
  EXPECT_THROW(promise.SetError(std::exception_ptr()), std::invalid_argument);
  EXPECT_TRUE(promise.SetValue(1));
  EXPECT_FALSE(promise.SetValue(2));
  EXPECT_FALSE(promise.SetError(Boom()));
  EXPECT_FALSE(promise.future().Cancel());
  EXPECT_EQ(promise.future().Get(), 1);
  EXPECT_FALSE(promise.stop_token().stop_requested());
}

TEST(FutureTest, TheLastPromiseToGoBreaksIt) {
  std::vector<Promise<void>> copies(2, Promise<void>());
  const Future<void> future = copies[0].future();
  copies.pop_back();
  EXPECT_FALSE(future.IsReady());
  copies.pop_back();
  EXPECT_THROW(future.Get(), BrokenPromise);
}

TEST(FutureTest, ErrorsSkipStagesUntilOneRecovers) {
  const Future<int> failed = MakeReadyFuture(1).Then([](int) -> int { throw Boom("first"); });
  const Future<int> skipped = failed.Then(Increment).Recover<TimedOut>([](auto&) { return 0; });
  EXPECT_EQ(MessageOf<Boom>([&] { skipped.Get(); }), "first");
  EXPECT_EQ(skipped.Recover<Boom>([](auto&) { return 5; }).Then(Increment).Get(), 6);
  EXPECT_EQ(skipped.Recover([](auto&) { return MakeReadyFuture(7); }).Get(), 7);
  EXPECT_TRUE(failed.Handle([](auto& self) { return self.error() != nullptr; }).Get());
}

TEST(FutureTest, AStageMayReturnAFutureOrRunOnAnExecutor) {
  ThreadPoolExecutor pool;
  const Promise<int> inner;
  const auto here = std::this_thread::get_id();
  const Future<int> outer = MakeReadyFuture(0).Then(pool, [&](int) {
    EXPECT_NE(std::this_thread::get_id(), here);
    return inner.future();
  });
  EXPECT_FALSE(outer.Wait(1ms));
  inner.SetValue(4);
  EXPECT_EQ(outer.Get(), 4);
  pool.Shutdown();
  EXPECT_THROW(outer.Then(pool, Increment).Get(), Rejected);
}

TEST(FutureTest, ACancelledStageIsSkippedAndLeavesItsSourceAlone) {
  const Promise<int> promise;
  promise.future().Then([](int) { ADD_FAILURE(); }).Cancel();
  EXPECT_TRUE(promise.SetValue(1));
}

TEST(FutureTest, ATimeOutFailsTheFutureAndStopsItsProducer) {
  const Promise<int> patient;
  const Promise<int> late;
  patient.future().OrTimeout(1h);
  EXPECT_THROW(late.future().OrTimeout(1ms).Get(), TimedOut);
  EXPECT_TRUE(late.stop_token().stop_requested());
  EXPECT_TRUE(patient.SetValue(1));
}

TEST(FutureTest, ATimerDoesNotKeepAFinishedResult) {
  const auto value = std::make_shared<int>();
  {
    const Promise<std::shared_ptr<int>> promise;
    promise.future().OrTimeout(1h);
    promise.SetValue(value);
  }
  EXPECT_EQ(value.use_count(), 1);
}

TEST(FutureTest, WhenAllKeepsOrderAndFailsAtOnce) {
  const std::vector<Promise<int>> promises(3);
  const auto all = WhenAll(std::vector{promises[0].future(), promises[1].future()});
  const auto doomed = WhenAll(std::vector{promises[0].future(), promises[2].future()});
  promises[2].SetError(Boom());
  EXPECT_THROW(doomed.Get(0s), Boom);
  promises[1].SetValue(20);
  EXPECT_FALSE(all.IsReady());
  promises[0].SetValue(10);
  EXPECT_EQ(all.Get(), (std::vector{10, 20}));
  EXPECT_TRUE(WhenAll(std::vector<Future<void>>()).IsReady());
}

TEST(FutureTest, CombinesDifferentTypes) {
  const auto repeat = [](std::unique_ptr<int> count, char c) { return std::string(*count, c); };
  EXPECT_EQ(Combine(MakeReadyFuture(std::make_unique<int>(3)), MakeReadyFuture('x'), repeat).Get(),
            "xxx");
  EXPECT_EQ(WhenAll(MakeReadyFuture(1), MakeReadyFuture(0).Then([](int) {})).Get(),
            std::tuple(1, Unit{}));
}

TEST(FutureTest, WhenAnyNamesTheFirst) {
  const std::vector<Promise<int>> promises(2);
  const Future<size_t> any = WhenAny(std::vector{promises[0].future(), promises[1].future()});
  promises[1].SetError(Boom());
  promises[0].SetValue(0);
  EXPECT_EQ(any.Get(), 1);
  EXPECT_THROW(WhenAny(std::vector<Future<int>>()), std::invalid_argument);
}

TEST(FutureTest, AContinuationRunsOnceHoweverItRacesCompletion) {
  const std::vector<Promise<int>> promises(5000);
  std::atomic<size_t> runs{0};
  std::atomic<size_t> wins{0};
  const auto complete = [&] {
    for (const Promise<int>& promise : promises) wins += promise.SetValue(1) ? 1 : 0;
  };
  {
    const std::jthread first(complete);
    const std::jthread second(complete);
    for (const auto& promise : promises) promise.future().Then([&](int one) { runs += one; });
  }
  EXPECT_EQ(wins, promises.size());
  EXPECT_EQ(runs, promises.size());
}

TEST(FutureTest, ALongChainNeitherOverflowsNorLeaks) {
  const auto witness = std::make_shared<int>(1);
  for (const bool kept : {true, false}) {
    std::optional<Promise<int>> head(std::in_place);
    Future<int> tail = head->future();
    const int stages = kept ? kLongChain : 50'000;
    for (int i = 0; i < stages; ++i) tail = tail.Then([witness](int x) { return x + *witness; });
    if (kept) {
      head->SetValue(0);
      EXPECT_EQ(tail.Get(), stages);
    } else {
      head.reset();
      EXPECT_THROW(tail.Get(), BrokenPromise);
    }
    EXPECT_EQ(witness.use_count(), 1);
  }
}

Future<int> CountDown(int n) {
  return n == 0 ? MakeReadyFuture(0) : MakeReadyFuture(n - 1).Then(CountDown);
}

TEST(FutureTest, AnAsynchronousLoopDoesNotOverflow) { EXPECT_EQ(CountDown(30'000).Get(), 0); }

int NestedGet(int n) { return n == 0 ? 0 : 1 + MakeReadyFuture(n - 1).Then(NestedGet).Get(); }

TEST(FutureTest, AContinuationMayWaitForOneThatWasPutOff) { EXPECT_EQ(NestedGet(100), 100); }

}  // namespace
}  // namespace cleave
