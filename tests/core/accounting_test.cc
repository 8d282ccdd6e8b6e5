// Every queue with every policy in every condition: each task meets exactly one fate.

#include <array>
#include <tuple>
#include <vector>

#include "cleave/executor/thread_pool_executor.h"
#include "tests/core/support.h"

namespace cleave {
namespace {

enum class Condition { kRunning, kSaturated, kShutdown, kShutdownNow, kResized, kNoThreads };

constexpr int kSubmitters = 3;
constexpr int kTasksEach = 60;
constexpr int kAllTasks = kSubmitters * kTasksEach;

class AccountingTest : public testing::TestWithParam<std::tuple<QueueType, Rejection, Condition>> {
 protected:
  struct Ledger {
    std::atomic<int> runs{0};
    bool on_caller = false;
    Future<void> future;  // Not valid if the submit threw.
  };

  void Submit(ThreadPoolExecutor& pool, int first) {
    for (int id = first; id < first + kTasksEach; ++id) {
      Ledger& entry = ledger[id];
      const auto task = [&entry, caller = std::this_thread::get_id()] {
        entry.on_caller = caller == std::this_thread::get_id();
        ++entry.runs;
      };
      MessageOf<Rejected>([&] { entry.future = pool.Submit(task, id % 3); });
      ++submitted;
      if (id % 8 == 0) std::this_thread::yield();
    }
  }

  // What the main thread does while the others submit. Returns how many tasks were handed back.
  size_t Disturb(ThreadPoolExecutor& pool, ExecutorOptions options, Condition condition) {
    if (condition == Condition::kResized) {
      for (size_t step = 0; submitted < kAllTasks; ++step) {
        options.core_threads = step % 3;
        options.max_threads = options.core_threads + 1 + step % 2;
        options.queue.capacity = 1 + step % 5;
        pool.Pause();
        pool.Reconfigure(options);
        pool.Resume();
        std::this_thread::yield();
      }
    }
    if (condition != Condition::kShutdown && condition != Condition::kShutdownNow) return 0;
    while (submitted < kAllTasks / 4) std::this_thread::yield();
    if (condition == Condition::kShutdownNow) return pool.ShutdownNow().size();
    pool.Shutdown();
    return 0;
  }

  std::array<Ledger, kAllTasks> ledger;
  std::atomic<int> submitted{0};
};

TEST_P(AccountingTest, EveryTaskMeetsOneFate) {
  const auto [queue, rejection, condition] = GetParam();
  const bool saturated = condition == Condition::kSaturated;
  std::atomic<int> allowance{condition == Condition::kNoThreads ? 2 : INT_MAX};
  const ExecutorOptions options{.core_threads = 1,
                                .max_threads = 3,
                                .keep_alive = 0s,
                                .queue = {queue, 4},
                                .rejection = rejection,
                                .block_timeout = saturated ? Duration(10us) : kForever,
                                .core_threads_time_out = condition == Condition::kNoThreads,
                                .stack_size = 1 << 20,
                                .thread_factory = RationedThreads(allowance)};
  Gate gate;
  ThreadPoolExecutor pool(options);
  const int blockers = saturated ? 3 : 0;
  for (int i = 0; i < blockers; ++i) pool.Continue(gate.Blocker());

  std::vector<std::jthread> submitters(kSubmitters);
  for (int i = 0; i < kSubmitters; ++i) {
    submitters[i] = std::jthread([&, i] { Submit(pool, i * kTasksEach); });
  }
  const size_t returned = Disturb(pool, options, condition);
  submitters.clear();
  gate.Open();
  pool.Shutdown();
  pool.AwaitTermination();

  size_t on_pool = 0;
  for (const Ledger& entry : ledger) {
    if (entry.future.valid()) {
      ASSERT_TRUE(entry.future.IsReady());
    }
    const bool succeeded = entry.future.valid() && !entry.future.error();
    ASSERT_EQ(entry.runs, succeeded ? 1 : 0);
    if (entry.future.valid() && !succeeded) {
      EXPECT_THROW(entry.future.Get(), Discarded);
    }
    if (succeeded && !entry.on_caller) ++on_pool;
  }
  const ExecutorStats stats = pool.Stats();
  EXPECT_EQ(stats.completed, on_pool + blockers);
  EXPECT_EQ(on_pool + stats.rejected + returned, kAllTasks);
  EXPECT_EQ(stats.threads + stats.active_threads + stats.queued, 0);
  if (saturated) {
    EXPECT_EQ(on_pool, stats.queue_capacity);
  }
  if (rejection == Rejection::kDiscardOldest && condition == Condition::kRunning &&
      queue != QueueType::kSynchronous) {
    for (const Ledger& entry : ledger) EXPECT_TRUE(entry.future.valid());
  }
  if (rejection == Rejection::kBlock && condition == Condition::kRunning) {
    EXPECT_EQ(on_pool, kAllTasks);
  }
}

INSTANTIATE_TEST_SUITE_P(
    All, AccountingTest,
    testing::Combine(testing::Values(QueueType::kArray, QueueType::kLinked, QueueType::kSynchronous,
                                     QueueType::kPriority),
                     testing::Values(Rejection::kAbort, Rejection::kDiscard,
                                     Rejection::kDiscardOldest, Rejection::kCallerRuns,
                                     Rejection::kBlock),
                     testing::Values(Condition::kRunning, Condition::kSaturated,
                                     Condition::kShutdown, Condition::kShutdownNow,
                                     Condition::kResized, Condition::kNoThreads)));

}  // namespace
}  // namespace cleave
