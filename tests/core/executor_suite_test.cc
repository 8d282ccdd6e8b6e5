// What holds for every Executor.

#include <memory>
#include <set>
#include <vector>

#include "cleave/executor/completion_service.h"
#include "cleave/executor/factories.h"
#include "cleave/executor/invoke.h"
#include "tests/core/support.h"

namespace cleave {
namespace {

// Each shape can run kThreads tasks at once, and queues more if it kQueues.
template <QueueType kType>
struct QueuedShape {
  static constexpr int kThreads = 2;
  static constexpr bool kQueues = true;
  static std::unique_ptr<Executor> Make() {
    return std::make_unique<ThreadPoolExecutor>(
        ExecutorOptions{.core_threads = kThreads, .queue = {kType, 100'000}});
  }
};
struct FixedShape : QueuedShape<QueueType::kLinked> {
  static auto Make() { return MakeFixedThreadPool(kThreads); }
};
struct StealingShape : FixedShape {
  static auto Make() { return MakeWorkStealingPool(kThreads); }
};
struct SingleShape : FixedShape {
  static constexpr int kThreads = 1;
  static auto Make() { return MakeSingleThreadExecutor(); }
};
struct CachedShape : FixedShape {
  static constexpr bool kQueues = false;
  static auto Make() { return MakeCachedThreadPool(); }
};

template <typename Shape>
class ExecutorTest : public testing::Test {
 protected:
  ~ExecutorTest() override { gate.Open(); }

  void Saturate() {
    for (int i = 0; i < Shape::kThreads; ++i) pool->Execute(gate.Blocker());
    gate.AwaitArrivals(Shape::kThreads);
  }

  Gate gate;
  std::atomic<int> count{0};
  std::unique_ptr<Executor> pool = Shape::Make();
};

using Shapes = testing::Types<QueuedShape<QueueType::kArray>, QueuedShape<QueueType::kPriority>,
                              FixedShape, StealingShape, SingleShape, CachedShape>;
TYPED_TEST_SUITE(ExecutorTest, Shapes);

// The bodies are plain functions, so that they are compiled once and not for every shape.

void ExpectResultsAndErrors(Executor& pool) {
  EXPECT_EQ(*pool.Submit([p = std::make_unique<int>(7)]() mutable { return std::move(p); }).Get(),
            7);
  EXPECT_THROW(pool.Submit([] { throw Boom(); }).Get(), Boom);
  EXPECT_THROW(pool.Execute(Task()), std::invalid_argument);
  // One at a time, each finds the pool idle or about to be: a lost wake-up would hang here.
  for (int i = 0; i < 200; ++i) ASSERT_EQ(pool.Submit([i] { return i; }).Get(), i);
}
TYPED_TEST(ExecutorTest, ReturnsResultsAndErrors) { ExpectResultsAndErrors(*this->pool); }

void ExpectCancellation(Executor& pool) {
  Event started;
  const Future<void> future = pool.Submit([&](std::stop_token stop) {
    started.Set();
    AwaitStop(stop);
  });
  started.Wait();
  EXPECT_THROW(future.Get(1ms), TimedOut);
  EXPECT_TRUE(future.Cancel());
  EXPECT_THROW(future.Get(), Cancelled);
  pool.Shutdown();
  EXPECT_TRUE(pool.AwaitTermination());
}
TYPED_TEST(ExecutorTest, CancelStopsARunningTask) { ExpectCancellation(*this->pool); }

void ExpectShutdownFinishes(Executor& pool, Gate& gate, bool queues) {
  std::atomic<int> ran{0};
  for (int i = 0; i < 20; ++i) pool.Execute([&] { ++ran; });
  if (queues) pool.Submit([&] { ran += 100; }).Cancel();
  pool.Shutdown();
  EXPECT_THROW(pool.Execute([] {}), Rejected);
  EXPECT_FALSE(pool.AwaitTermination(1ms));
  gate.Open();
  EXPECT_TRUE(pool.AwaitTermination());
  EXPECT_EQ(ran, 20);
  EXPECT_FALSE(pool.stop_token().stop_requested());
}
TYPED_TEST(ExecutorTest, ShutdownFinishesWhatWasAdmittedAndNotCancelled) {
  this->Saturate();
  ExpectShutdownFinishes(*this->pool, this->gate, TypeParam::kQueues);
}

void ExpectShutdownNow(Executor& pool, int threads, size_t queued) {
  std::atomic<int> started{0};
  const auto stoppable = [&](std::stop_token stop) {
    ++started;
    AwaitStop(stop);
    return 1;
  };
  std::vector<Future<int>> running;
  std::vector<Future<int>> waiting;
  while (std::ssize(running) < threads) running.push_back(pool.Submit(stoppable));
  ASSERT_TRUE(Eventually([&] { return started == threads; }));
  while (waiting.size() < queued) waiting.push_back(pool.Submit(stoppable));
  EXPECT_EQ(pool.ShutdownNow().size(), queued);
  EXPECT_TRUE(pool.AwaitTermination());
  for (const Future<int>& future : running) EXPECT_EQ(future.Get(), 1);
  for (const Future<int>& future : waiting) EXPECT_THROW(future.Get(), Discarded);
}
TYPED_TEST(ExecutorTest, ShutdownNowStopsTheRunningAndReturnsTheRest) {
  ExpectShutdownNow(*this->pool, TypeParam::kThreads, TypeParam::kQueues ? 5 : 0);
}

void Spread(Executor& pool, int depth, std::atomic<int>& leaves) {
  if (depth == 0) return void(++leaves);
  for (int i = 0; i < 2; ++i) pool.Execute([&, depth] { Spread(pool, depth - 1, leaves); });
}
TYPED_TEST(ExecutorTest, TasksSubmitTasks) {
  const int depth = TypeParam::kQueues ? 12 : 5;
  Spread(*this->pool, depth, this->count);
  EXPECT_TRUE(Eventually([&] { return this->count == 1 << depth; }));
}

using Stoppable = std::function<int(std::stop_token)>;

Stoppable Returns(int value) {
  return [value](std::stop_token) { return value; };
}
int Fails(std::stop_token) { throw Boom(); }
int Hangs(std::stop_token stop) {
  AwaitStop(stop);
  return -1;
}

void ExpectInvoke(Executor& pool) {
  const auto all = InvokeAll<Stoppable>(pool, {Returns(1), Fails, Returns(3)});
  EXPECT_EQ(all[0].Get(0s) + all[2].Get(0s), 4);
  EXPECT_THROW(all[1].Get(0s), Boom);
  for (const auto& late : InvokeAll<Stoppable>(pool, {Hangs, Hangs, Hangs}, 1ms)) {
    EXPECT_THROW(late.Get(0s), Cancelled);
  }
  EXPECT_EQ(InvokeAny<Stoppable>(pool, {Fails, Returns(2), Hangs}), 2);
  EXPECT_THROW(InvokeAny<Stoppable>(pool, {Fails, Fails}), Boom);
  EXPECT_THROW(InvokeAny<Stoppable>(pool, {Hangs, Hangs}, 1ms), TimedOut);
  EXPECT_THROW(InvokeAny<Stoppable>(pool, {}), std::invalid_argument);
}
TYPED_TEST(ExecutorTest, InvokesAllAndAny) { ExpectInvoke(*this->pool); }

void ExpectCompletionOrder(Executor& pool) {
  CompletionService<int> service(pool);
  const Promise<int> slow;
  service.Add(slow.future());
  for (int i = 0; i < 30; ++i) service.Submit([i] { return i; });
  std::set<int> seen;
  while (service.outstanding() > 1) seen.insert(service.Next()->Get());
  EXPECT_EQ(seen.size(), 30);
  EXPECT_FALSE(service.Next(1ms));
  pool.Execute([slow] { slow.SetValue(-1); });
  EXPECT_EQ(service.Next()->Get(), -1);
  EXPECT_FALSE(service.Next());
}
TYPED_TEST(ExecutorTest, CompletionServiceYieldsAsTasksFinish) {
  ExpectCompletionOrder(*this->pool);
}

TEST(CompletionServiceTest, WorksAtAnyDepthOfContinuations) {
  ThreadPoolExecutor pool;
  const Promise<int> first;
  Future<int> last = first.future();
  for (int i = 0; i < 40; ++i) {
    last = last.Then([&](int depth) {
      CompletionService<int> service(pool);
      service.Add(MakeReadyFuture(depth + 1));
      return service.Next()->Get();
    });
  }
  first.SetValue(0);
  EXPECT_EQ(last.Get(), 40);
}

void ExpectRaceAccounted(Executor& pool, bool now) {
  std::atomic<size_t> admitted{0};
  std::atomic<size_t> ran{0};
  std::jthread submitter([&] {
    try {
      while (admitted < 300) admitted += pool.Execute([&] { ++ran; }) ? 1 : 0;
    } catch (const Rejected&) {
      return;
    }
  });
  while (admitted < 3) std::this_thread::yield();
  const size_t returned = now ? pool.ShutdownNow().size() : 0;
  pool.Shutdown();
  pool.AwaitTermination();
  const size_t ran_by_termination = ran;
  submitter.join();
  EXPECT_EQ(ran_by_termination + returned, admitted);
}
TYPED_TEST(ExecutorTest, ASubmitThatRacesShutdownIsRefusedOrAccountedFor) {
  for (int round = 0; round < 10; ++round) ExpectRaceAccounted(*TypeParam::Make(), round % 2 == 0);
}

TEST(WorkStealingTest, RunsAThreadsOwnTasksInOrder) {
  std::vector<int> order;
  Event submitted;
  WorkStealingExecutor pool({.threads = 1});
  pool.Execute([&] {
    for (int i = 0; i < 3; ++i) pool.Execute([&order, i] { order.push_back(i); });
    submitted.Set();
  });
  submitted.Wait();
  pool.Shutdown();
  pool.AwaitTermination();
  EXPECT_EQ(order, (std::vector{0, 1, 2}));
}

TEST(WorkStealingTest, IdleThreadsTakeFromABusyOne) {
  Gate gate;
  WorkStealingExecutor pool({.threads = 4});
  pool.Execute([&] {
    for (int i = 0; i < 3; ++i) pool.Execute(gate.Blocker());
    gate.Pass();
  });
  gate.AwaitArrivals(4);
  gate.Open();
}

TEST(WorkStealingTest, ThrowsIfAThreadCannotStart) {
  std::atomic<int> allowance{2};
  EXPECT_THROW(WorkStealingExecutor({.threads = 3, .thread_factory = RationedThreads(allowance)}),
               std::system_error);
}

}  // namespace
}  // namespace cleave
