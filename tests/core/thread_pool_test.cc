#include <array>
#include <string>
#include <utility>
#include <vector>

#include "cleave/executor/thread_pool_executor.h"
#include "tests/core/support.h"

namespace cleave {
namespace {

// Appends its letter to a string.
struct Letter {
  void operator()() const { *log += letter; }
  std::string* log;
  char letter;
};

class ThreadPoolTest : public testing::Test {
 protected:
  ~ThreadPoolTest() override { gate.Open(); }

  ThreadPoolExecutor& Make(const ExecutorOptions& options) { return pool.emplace(options); }

  // A pool whose one thread is held at the gate.
  ThreadPoolExecutor& MakeBusy(QueueOptions queue, Rejection rejection = Rejection::kAbort) {
    Make({.queue = queue, .rejection = rejection}).Execute(gate.Blocker());
    gate.AwaitArrivals(1);
    return *pool;
  }

  Letter Write(char letter) { return {&log, letter}; }

  std::string Finish() {
    gate.Open();
    pool->Shutdown();
    pool->AwaitTermination();
    return log;
  }

  std::string Queued() {
    std::string letters;
    pool->VisitQueued([&](const Task& task) {
      letters += task.target<Letter>()->letter;
      return true;
    });
    return letters;
  }

  bool ShrinksTo(size_t threads) {
    return Eventually([&] { return pool->Stats().threads == threads; });
  }

  Gate gate;
  std::string log;
  std::atomic<int> allowance{0};
  std::optional<ThreadPoolExecutor> pool;
};

TEST_F(ThreadPoolTest, AdmitsToCoreThenQueueThenMaxThenRejects) {
  Make({.core_threads = 10, .max_threads = 20, .keep_alive = 1ms, .queue = {.capacity = 20}});
  int submitted = 0;
  const auto after = [&](int total) {
    for (; submitted < total; ++submitted)
      MessageOf<Rejected>([&] { pool->Execute(gate.Blocker()); });
    const ExecutorStats stats = pool->Stats();
    return std::vector{stats.threads, stats.active_threads, stats.queued, stats.rejected};
  };
  using Row = std::vector<size_t>;
  EXPECT_EQ(after(5), (Row{5, 5, 0, 0}));
  EXPECT_EQ(after(20), (Row{10, 10, 10, 0}));
  EXPECT_EQ(after(35), (Row{15, 15, 20, 0}));
  EXPECT_EQ(after(45), (Row{20, 20, 20, 5}));
  EXPECT_EQ(MessageOf<Rejected>([&] { pool->Execute([] {}); }),
            R"(pool "pool" has all of its 20 threads busy and its queue (capacity 20) is full)");
  gate.Open();
  EXPECT_TRUE(ShrinksTo(10));
  Finish();
  EXPECT_EQ(pool->Stats().completed, 40);
}

TEST_F(ThreadPoolTest, AnIdleThreadCountsAsRoomAndItsTaskIsNotEvicted) {
  Make({.core_threads = 3, .prestart = true, .queue = {QueueType::kSynchronous}});
  for (int i = 0; i < 3; ++i) pool->Execute(gate.Blocker());
  EXPECT_FALSE(pool->EvictOldest());
  EXPECT_EQ(pool->Stats().queued, 0);
  Task extra = Write('x');
  EXPECT_FALSE(pool->TryExecute(extra));
  EXPECT_TRUE(extra);
  gate.AwaitArrivals(3);
}

TEST_F(ThreadPoolTest, AdmitsAsManyOfSeveralAsFit) {
  MakeBusy({.capacity = 2});
  std::array<Task, 3> tasks = {Write('a'), Write('b'), Write('c')};
  pool->ExpectTasks();
  EXPECT_EQ(pool->TryExecuteAll(tasks), 2);
  EXPECT_TRUE(tasks[2]);
  EXPECT_EQ(Finish(), "ab");
}

TEST_F(ThreadPoolTest, RemovingSeveralKeepsTheOrderOfTheRest) {
  for (const QueueType type : {QueueType::kArray, QueueType::kPriority}) {
    log.clear();
    Make({.queue = {type, 9}}).Pause();
    for (const char letter : std::string("xaxbcx")) pool->Execute(Write(letter));
    const auto is_x = [](const Task& task) { return task.target<Letter>()->letter == 'x'; };
    EXPECT_EQ(pool->RemoveAll(is_x).size(), 3);
    EXPECT_EQ(pool->Stats().queued, 3);
    pool->Execute(Write('d'));
    EXPECT_EQ(Finish(), "abcd");
  }
}

TEST_F(ThreadPoolTest, TasksBehindABlockedOneStartAfterBurstsOfQuickOnes) {
  Make({.core_threads = 4, .prestart = true, .queue = {.capacity = 1000}});
  for (uint64_t sent = 100; sent <= 5000; sent += 100) {
    std::vector<Task> burst(100);
    for (Task& task : burst) task = [] {};
    ASSERT_EQ(pool->TryExecuteAll(burst), 100);
    ASSERT_TRUE(Eventually([&] { return pool->Stats().completed == sent; }));
  }
  std::array<Task, 4> blockers = {gate.Blocker(), gate.Blocker(), gate.Blocker(), gate.Blocker()};
  EXPECT_EQ(pool->TryExecuteAll(blockers), 4);
  gate.AwaitArrivals(4);
}

TEST_F(ThreadPoolTest, PriorityQueueOrdersByUrgencyThenAge) {
  MakeBusy({QueueType::kPriority, 5}, Rejection::kDiscardOldest);
  const std::pair<char, int> tasks[] = {{'a', 0},       {'b', INT_MAX}, {'c', INT_MIN},
                                        {'d', INT_MIN}, {'e', 0},       {'f', 3}};
  for (const auto& [letter, priority] : tasks) pool->Execute(Write(letter), priority);
  EXPECT_EQ(Queued(), "abdef");
  EXPECT_EQ(Finish(), "bfaed");
}

TEST_F(ThreadPoolTest, RemovingATaskFreesItsSlotAndKeepsTheOrder) {
  for (const QueueType type : {QueueType::kArray, QueueType::kPriority}) {
    Make({.queue = {type, 3}}).Pause();
    for (const char letter : {'a', 'b', 'c'}) pool->Execute(Write(letter));
    EXPECT_THROW(pool->Execute(Write('x')), Rejected);
    EXPECT_TRUE(pool->RemoveFirst([](const Task& t) { return t.target<Letter>()->letter == 'b'; }));
    EXPECT_FALSE(pool->RemoveFirst([](const Task&) { return false; }));
    pool->Execute(Write('d'));
    EXPECT_EQ(pool->EvictOldest().target<Letter>()->letter, 'a');
    EXPECT_EQ(Queued(), "cd");
    EXPECT_EQ(Finish(), "cd");
    log.clear();
  }
}

TEST_F(ThreadPoolTest, DiscardPoliciesResolveTheFuture) {
  MakeBusy({.capacity = 1}, Rejection::kDiscardOldest);
  const Future<void> oldest = pool->Submit(Write('a'));
  pool->Submit(Write('b'));
  EXPECT_THROW(oldest.Get(0s), Discarded);
  pool->Reconfigure({.queue = {.capacity = 1}, .rejection = Rejection::kDiscard});
  EXPECT_THROW(pool->Submit(Write('c')).Get(0s), Discarded);
  EXPECT_EQ(pool->Stats().rejected, 2);
  EXPECT_EQ(Finish(), "b");
}

TEST_F(ThreadPoolTest, CallerRunsOnTheSubmittingThread) {
  MakeBusy({QueueType::kSynchronous}, Rejection::kCallerRuns);
  EXPECT_EQ(pool->Submit(std::this_thread::get_id).Get(0s), std::this_thread::get_id());
}

TEST_F(ThreadPoolTest, BlockWaitsForRoomOrTimesOut) {
  MakeBusy({.capacity = 1}).Execute(Write('a'));
  ExecutorOptions options{.queue = {.capacity = 1}, .rejection = Rejection::kBlock};
  options.block_timeout = 1ms;
  pool->Reconfigure(options);
  EXPECT_THROW(pool->Execute(Write('x')), Rejected);
  options.block_timeout = kForever;
  pool->Reconfigure(options);
  std::jthread submitter([&] {
    for (const char letter : {'b', 'c', 'd'}) pool->Execute(Write(letter));
  });
  gate.Open();
  submitter.join();
  EXPECT_EQ(Finish(), "abcd");
}

TEST_F(ThreadPoolTest, ContinuationsTakeTurnsWithTheQueueAndNoPlaceInIt) {
  MakeBusy({.capacity = 2});
  EXPECT_FALSE(pool->HasWaitingWork());
  for (const char letter : {'1', '2', '3'}) pool->Continue(Write(letter));
  EXPECT_TRUE(pool->HasWaitingWork());
  for (const char letter : {'a', 'b'}) pool->Execute(Write(letter));
  EXPECT_EQ(pool->Stats().queued, 2);
  EXPECT_EQ(Finish(), "a1b23");
  pool->Continue(Write('4'));
  EXPECT_EQ(log, "a1b234");
}

TEST_F(ThreadPoolTest, TheQueueWaitsWhileContinuationsPileUp) {
  MakeBusy({.capacity = 1});
  for (int i = 0; i < 300; ++i) pool->Continue(Write('c'));
  pool->Execute(Write('q'));
  EXPECT_EQ(Finish().find('q'), 300 - 256);
}

TEST_F(ThreadPoolTest, ContinuationsUseEveryThreadThePoolMayHave) {
  Make({.core_threads = 0, .max_threads = 3});
  for (int i = 0; i < 4; ++i) pool->Continue(gate.Blocker());
  gate.AwaitArrivals(3);
  EXPECT_EQ(pool->Stats().threads, 3);
}

TEST_F(ThreadPoolTest, APausedPoolQueuesAndStartsNothing) {
  Make({.core_threads = 2, .max_threads = 4, .queue = {.capacity = 2}}).PrestartCoreThread();
  pool->Pause();
  for (int i = 0; i < 2; ++i) pool->Execute(gate.Blocker());
  EXPECT_THROW(pool->Execute([] {}), Rejected);
  const ExecutorStats stats = pool->Stats();
  EXPECT_EQ(std::tuple(stats.paused, stats.threads, stats.active_threads, stats.queued),
            std::tuple(true, 1, 0, 2));
  pool->Resume();
  gate.AwaitArrivals(2);
}

TEST_F(ThreadPoolTest, ABacklogWaitsForPrestart) {
  std::vector<Task> backlog(4);
  for (Task& task : backlog) task = gate.Blocker();
  pool.emplace(ExecutorOptions{.core_threads = 3}, std::move(backlog));
  EXPECT_EQ(pool->Stats().threads, 0);
  EXPECT_EQ(pool->Stats().queued, 4);
  EXPECT_EQ(pool->PrestartCoreThread(), 1);
  gate.AwaitArrivals(1);
  EXPECT_EQ(pool->PrestartCoreThreads(), 2);
  gate.AwaitArrivals(3);
  EXPECT_EQ(pool->Stats().queued, 1);
}

TEST_F(ThreadPoolTest, ResizesUnderLoadAndDropsNothing) {
  MakeBusy({.capacity = 5});
  for (int i = 0; i < 5; ++i) pool->Execute(gate.Blocker());
  pool->Reconfigure({.core_threads = 4, .queue = {.capacity = 5}});
  gate.AwaitArrivals(4);
  pool->Reconfigure({.core_threads = 1, .queue = {.capacity = 1}});
  EXPECT_EQ(pool->Stats().queued, 2);
  EXPECT_THROW(pool->Execute([] {}), Rejected);
  EXPECT_THROW(pool->Reconfigure({.queue = {QueueType::kPriority}}), std::invalid_argument);
  gate.Open();
  gate.AwaitArrivals(6);
  EXPECT_TRUE(ShrinksTo(1));
}

TEST_F(ThreadPoolTest, CoreThreadsMayTimeOutAndComeBack) {
  Make({.core_threads = 2, .prestart = true});
  pool->Reconfigure({.core_threads = 2, .keep_alive = 0s, .core_threads_time_out = true});
  EXPECT_TRUE(ShrinksTo(0));
  for (int i = 0; i < 100; ++i) EXPECT_EQ(pool->Submit([i] { return i; }).Get(), i);
}

TEST_F(ThreadPoolTest, WithNoThreadToBeHadItRefusesAndRecovers) {
  Make({.core_threads = 2, .thread_factory = RationedThreads(allowance)});
  EXPECT_EQ(MessageOf<Rejected>([&] { pool->Execute(Write('x')); }),
            R"(pool "pool" cannot start a thread)");
  EXPECT_THROW(pool->PrestartCoreThreads(), std::system_error);
  allowance = 1;
  for (const char letter : {'a', 'b'}) pool->Execute(Write(letter));
  EXPECT_EQ(Finish(), "ab");
}

TEST_F(ThreadPoolTest, ShutdownRunsTheQueueItselfIfNoThreadCan) {
  Make({.thread_factory = RationedThreads(allowance)}).Pause();
  pool->Execute(Write('a'));
  EXPECT_EQ(Finish(), "a");
}

TEST_F(ThreadPoolTest, BusyTimeCountsRunningTasksAndRetiredThreads) {
  const Deadline before = Clock::now();
  MakeBusy({});
  const Deadline running = Clock::now();
  EXPECT_TRUE(Eventually([&] { return pool->BusyTime() > 1ms; }));
  const Duration at_least = Clock::now() - running;
  Finish();
  const Duration total = pool->BusyTime();
  EXPECT_GE(total, at_least);
  EXPECT_LE(total, Clock::now() - before);
  EXPECT_EQ(pool->BusyTime(), total);
}

TEST_F(ThreadPoolTest, IdleThreadsAreNotBusy) {
  Make({.core_threads = 2, .prestart = true});
  Finish();
  EXPECT_EQ(pool->BusyTime(), Duration::zero());
}

TEST_F(ThreadPoolTest, CallsItsHooks) {
  Make({.hooks = {.before_task = Write('('),
                  .after_task = Write(')'),
                  .on_error = [this](const std::exception_ptr&) { log += '!'; },
                  .on_terminated = Write('.')}});
  pool->Execute(Write('a'));
  pool->Execute([] { throw Boom(); });
  EXPECT_EQ(Finish(), "(a)(!).");
  EXPECT_EQ(Finish(), "(a)(!).");
}

TEST(ExecutorOptionsTest, NamesWhatIsWrong) {
  const auto message = [](const ExecutorOptions& options) {
    return MessageOf<std::invalid_argument>([&] { Validate(options); });
  };
  EXPECT_EQ(message({.name = "convert", .core_threads = 10, .max_threads = 4}),
            R"(pool "convert": max_threads (4) is less than core_threads (10))");
  EXPECT_EQ(message({.core_threads = 0}), R"(pool "pool": max_threads (0) must be at least 1)");
  EXPECT_EQ(message({.queue = {.capacity = kUnbounded}}),
            R"(pool "pool": only a linked queue can be unbounded)");
  EXPECT_THROW(Validate({.max_threads = 2, .queue = {QueueType::kLinked, kUnbounded}}),
               std::invalid_argument);
  EXPECT_THROW(Validate({.queue = {.capacity = 0}}), std::invalid_argument);
}

}  // namespace
}  // namespace cleave
