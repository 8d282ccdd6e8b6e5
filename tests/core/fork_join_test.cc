#include <cstdlib>
#include <memory>
#include <vector>

#include "cleave/forkjoin/blocking.h"
#include "cleave/forkjoin/fork_join_pool.h"
#include "cleave/forkjoin/scope.h"
#include "tests/core/support.h"

namespace cleave {
namespace {

uint64_t Fib(Context& context, int n) {
  if (n < 2) return n;
  const auto [a, b] = Join(
      context, [n](Context& c) { return Fib(c, n - 1); },
      [n](Context& c) { return Fib(c, n - 2); });
  return a + b;
}

void Leaves(Context& context, int count, FunctionRef<void(Context&)> leaf) {
  if (count == 1) return leaf(context);
  Join(
      context, [=](Context& c) { Leaves(c, count / 2, leaf); },
      [=](Context& c) { Leaves(c, count - count / 2, leaf); });
}

// Ends only if all `count` leaves are running at once.
void Rendezvous(Context& context, int count) {
  std::atomic<int> arrived{0};
  Leaves(context, count, [&](Context&) {
    ++arrived;
    EXPECT_TRUE(Eventually([&] { return arrived == count; }));
  });
}

void AwaitCancellation(Context& context) {
  EXPECT_TRUE(Eventually([&] { return context.IsCancelled(); }));
  context.ThrowIfCancelled();
}

TEST(ForkJoinTest, JoinsValuesOfAnyType) {
  ForkJoinPool pool({.parallelism = 2});
  const auto [pointer, unit] = pool.Invoke([](Context& context) {
    return Join(context, [](Context&) { return std::make_unique<int>(3); }, [](Context&) {});
  });
  EXPECT_EQ(*pointer, 3);
  EXPECT_EQ(unit, Unit{});
}

TEST(ForkJoinTest, TwoMillionDependentTasksOnFourThreads) {
  ForkJoinPool pool({.parallelism = 4});
  EXPECT_EQ(pool.Invoke([](Context& c) { return Fib(c, 30); }), 832'040);
}

TEST(ForkJoinTest, LongLeavesHideNoWorkEvenAfterABurstOfTinyForks) {
  for (const bool use_membarrier : {false, !internal::kThreadSanitizer}) {
    ForkJoinPool pool({.parallelism = 8, .use_membarrier = use_membarrier});
    for (int round = 0; round < 10; ++round) {
      pool.Invoke([&](Context& context) {
        Leaves(context, 1 + round * 3000, [](Context&) {});
        Rendezvous(context, 8);
      });
    }
    EXPECT_GE(pool.Stats().steals, 70);
  }
}

TEST(ForkJoinTest, NoMoreThanParallelismThreadsWork) {
  ForkJoinPool pool({.parallelism = 1});
  pool.Invoke([](Context& c) { Fib(c, 20); });
  EXPECT_EQ(pool.Stats().steals, 0);
  pool.SetParallelism(5);
  pool.Invoke([](Context& c) { Rendezvous(c, 5); });
  EXPECT_THROW(pool.SetParallelism(0), std::invalid_argument);
}

TEST(ForkJoinTest, AJoinerHelpsOnlyItsOwnJob) {
  ForkJoinPool pool({.parallelism = 4});
  std::vector<std::jthread> callers(3);
  static thread_local int caller_of = -1;
  for (int job = 0; job < 3; ++job) {
    callers[job] = std::jthread([&pool, job] {
      caller_of = job;
      const auto leaf = [job](Context&) {
        EXPECT_TRUE(caller_of == job || caller_of == -1);
        std::this_thread::yield();
      };
      for (int round = 0; round < 10; ++round)
        pool.Invoke([&](Context& c) { Leaves(c, 30, leaf); });
    });
  }
}

TEST(ForkJoinTest, AnErrorCancelsItsSiblingAndOutranksThatCancellation) {
  ForkJoinPool pool({.parallelism = 2});
  for (const bool first_fails : {true, false}) {
    std::atomic<int> started{0};
    const auto side = [&](bool fails) {
      return [&started, fails](Context& c) {
        ++started;
        EXPECT_TRUE(Eventually([&] { return started == 2; }));
        fails ? throw Boom() : AwaitCancellation(c);
      };
    };
    pool.Invoke([&](Context& c) {
      EXPECT_THROW(Join(c, side(first_fails), side(!first_fails)), Boom);
      EXPECT_EQ(Fib(c, 10), 55) << "a caught error must not cancel the rest of the job";
    });
  }
}

TEST(ForkJoinTest, AStopRequestEndsAnEndlessRecursion) {
  ForkJoinPool pool({.parallelism = 2});
  std::stop_source stop;
  const std::jthread stopper([&] {
    EXPECT_TRUE(Eventually([&] { return pool.Stats().steals > 0; }));
    stop.request_stop();
  });
  EXPECT_THROW(pool.Invoke([](Context& c) { return Fib(c, 90); }, stop.get_token()), Cancelled);
}

uint64_t JoinChain(Context& context, uint64_t length) {
  if (length == 0) return 0;
  const auto rest = [length](Context& c) { return JoinChain(c, length - 1); };
  const auto [below, here] = Join(context, rest, [](Context&) { return 1; });
  return below + here;
}

void ScopeChain(Context& context) {
  WithScope(context, [](Scope& scope) { scope.Fork(ScopeChain); });
}

TEST(ForkJoinTest, AChainDeeperThanTheDequeRunsAndOneDeeperThanTheStackFails) {
  // ThreadSanitizer cannot follow as many calls as the default stack holds.
  constexpr size_t kStack = 3 << 19;
  ForkJoinPool pool({.parallelism = 2, .stack_size = kStack});
  EXPECT_EQ(pool.Invoke([](Context& c) { return JoinChain(c, 2000); }), 2000);
  Thread({.stack_size = kStack}, [&] {
    EXPECT_THROW(pool.Invoke([](Context& c) { return JoinChain(c, UINT64_MAX); }), StackExhausted);
    EXPECT_THROW(pool.Invoke(ScopeChain), StackExhausted);
  }).Join();
}

TEST(ForkJoinTest, BlockingLendsItsPlaceToASpareThread) {
  ForkJoinPool pool({.parallelism = 1});
  std::atomic<int> waiting{0};
  pool.Invoke([&](Context& context) {
    Leaves(context, 6, [&](Context& c) {
      EXPECT_TRUE(Blocking(c, [&] {
        ++waiting;
        return Eventually([&] { return waiting == 6; });
      }));
    });
  });
}

TEST(ForkJoinTest, ThrowsIfAThreadCannotStart) {
  std::atomic<int> allowance{2};
  EXPECT_THROW(ForkJoinPool({.parallelism = 3, .thread_factory = RationedThreads(allowance)}),
               std::system_error);
}

TEST(ForkJoinTest, TheCommonPoolIsSizedByTheEnvironmentAndUsesTheCaller) {
  setenv("CLEAVE_PARALLELISM", "three", 1);
  // Only the first use reads the variable, and the test may be repeated.
  static const std::string refusal = MessageOf<std::invalid_argument>(CommonPool);
  EXPECT_TRUE(refusal.starts_with("CLEAVE_PARALLELISM is \"three\"")) << refusal;
  setenv("CLEAVE_PARALLELISM", "3", 1);
  EXPECT_EQ(CommonPool().Stats().parallelism, 3);
  EXPECT_EQ(CommonPool().Invoke([](Context&) { return std::this_thread::get_id(); }),
            std::this_thread::get_id());
}

TEST(ScopeTest, JoinsMoreChildrenThanTheDequeHoldsInAnyOrder) {
  ForkJoinPool pool({.parallelism = 3});
  const auto body = [](Scope& scope) {
    std::vector<Forked<int>> children;
    children.reserve(3000);
    for (int i = 0; i < 3000; ++i) children.push_back(scope.Fork([i](Context&) { return i; }));
    for (int i = 0; i < 3000; ++i) EXPECT_EQ(children[i * 7 % 3000].Join(), i * 7 % 3000);
  };
  pool.Invoke([&](Context& c) { WithScope(c, body); });
}

TEST(ScopeTest, AFailedChildFailsTheScopeEvenIfTheBodyCatchesIt) {
  ForkJoinPool pool({.parallelism = 2});
  const auto body = [](Scope& scope) {
    scope.Fork(AwaitCancellation);
    EXPECT_THROW(scope.Fork([](Context&) { throw Boom(); }).Join(), Boom);
  };
  EXPECT_THROW(pool.Invoke([&](Context& c) { WithScope(c, body); }), Boom);
}

TEST(ScopeTest, RefusesAChildThatForksIntoItsParentsScope) {
  ForkJoinPool pool({.parallelism = 2});
  const auto body = [](Scope& scope) {
    scope.Fork([&scope](Context&) { scope.Fork([](Context&) {}); });
  };
  EXPECT_THROW(pool.Invoke([&](Context& c) { WithScope(c, body); }), std::logic_error);
}

}  // namespace
}  // namespace cleave
