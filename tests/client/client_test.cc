// Each suite is run against the server in $CLEAVE_SERVER, which test_library.py prepares for it.
#include "cleave/client/client.h"

#include <chrono>
#include <set>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include <gtest/gtest.h>

namespace cleave::client {
namespace {

using std::chrono::milliseconds;

std::string Patterned(size_t size) {
  std::string bytes;
  for (size_t i = 0; bytes.size() < size; ++i) bytes += std::to_string(i) + '\0';
  return bytes.substr(0, size);
}

// Returns the ids of `count` echoes, each of which has its own input back.
std::set<JobId> EchoMany(Client& client, const JobSpec& spec, int count) {
  std::vector<Future<Result>> futures;
  futures.reserve(count);
  for (int i = 0; i < count; ++i) futures.push_back(client.RunAsync(spec, std::to_string(i)));
  std::set<JobId> ids;
  for (int i = 0; i < count; ++i) {
    EXPECT_EQ(futures[i].Get().output, std::to_string(i));
    ids.insert(futures[i].Get().id);
  }
  return ids;
}

// The same through RunEach.
std::set<JobId> EchoEach(Client& client, const JobSpec& spec,
                         const std::vector<std::string>& inputs) {
  std::vector<std::string> outputs(inputs.size(), "unanswered");
  std::set<JobId> ids;
  client.RunEach(spec, ItemsOf(inputs), {.on_result = [&](uint64_t index, Result& result) {
                   EXPECT_EQ(std::exchange(outputs.at(index), result.output), "unanswered");
                   ids.insert(result.id);
                 }});
  EXPECT_TRUE(outputs == inputs);
  return ids;
}

std::vector<std::string> Numbers(size_t count) {
  std::vector<std::string> numbers(count);
  for (size_t i = 0; i < count; ++i) numbers[i] = std::to_string(i);
  return numbers;
}

TEST(Steady, RunEachTakesAnyNumberAndSize) {
  Client client({.max_in_flight = 100});
  EXPECT_EQ(EchoEach(client, {.kind = "echo"}, {}).size(), 0);
  EXPECT_EQ(EchoEach(client, {.kind = "echo"}, Numbers(1000)).size(), 1000);
  EXPECT_EQ(EchoEach(client, {.kind = "echo", .ephemeral = true}, Numbers(1000)).size(), 1);
  EXPECT_EQ(EchoEach(client, {.kind = "echo"}, {"", Patterned(5 << 20), "after"}).size(), 3);
}

TEST(Steady, RunEachReportsFailuresAndRefusals) {
  Client client;
  const std::vector<std::string> inputs = {"10", "x"};
  std::vector<std::string> said(2);
  const EachObserver observer{
      .on_result = [&](uint64_t i, Result& r) { said[i] = r.ok() ? r.output : "failed"; },
      .on_refusal = [&](uint64_t i, const Error& error) { said[i] = error.reason(); }};
  client.RunEach({.kind = "fib"}, ItemsOf(inputs), observer);
  EXPECT_EQ(said, (std::vector<std::string>{"55\n", "failed"}));
  client.RunEach({.kind = "fbi"}, ItemsOf(inputs), observer);
  EXPECT_EQ(said, std::vector<std::string>(2, "INVALID_REQUEST"));
  EXPECT_THROW(client.RunEach({.kind = "fbi"}, ItemsOf(inputs), {}), InvalidRequest);
  EXPECT_THROW(client.RunEach({.kind = "fib", .request_id = "r"}, ItemsOf(inputs), observer),
               InvalidRequest);
}

TEST(Steady, AnObserverThatThrowsEndsRunEachAtOnce) {
  Client client;
  const std::vector<std::string> times = {"1h", "1ms", "1h"};
  const EachObserver observer{.on_result = [](uint64_t, Result&) { throw std::range_error(""); }};
  EXPECT_THROW(client.RunEach({.kind = "sleep", .ephemeral = true}, ItemsOf(times), observer),
               std::range_error);
  EXPECT_TRUE(client.Run({.kind = "echo"}, "").ok());
}

TEST(Steady, ThreadsShareOneStream) {
  Client client({.max_in_flight = 100});
  std::vector<std::jthread> threads;
  for (const bool ephemeral : {true, false, true, false}) {
    threads.emplace_back([&client, ephemeral] {
      EXPECT_EQ(EchoMany(client, {.kind = "echo", .ephemeral = ephemeral}, 500).size(),
                ephemeral ? 1 : 500);
    });
  }
}

TEST(Steady, ARefusalOrFailureTouchesOnlyItsOwnFuture) {
  Client client;
  const auto unknown = client.RunAsync({.kind = "ehco"}, "");
  const auto failed = client.RunAsync({.kind = "fib"}, "x");
  const auto fine = client.RunAsync({.kind = "echo", .labels = {{"a", Patterned(300)}}}, "ok");
  EXPECT_THROW(client.RunAsync({.kind = "echo", .labels = {{"a", "\xff"}}}, ""), InvalidRequest);
  EXPECT_THROW(unknown.Get(), InvalidRequest);
  EXPECT_EQ(failed.Get().state, State::kFailed);
  EXPECT_TRUE(failed.Get().failure->bad_input);
  EXPECT_EQ(fine.Get().output, "ok");
}

TEST(Steady, ASlowJobHoldsUpNoOther) {
  Client client;
  const JobSpec slow{.kind = "sleep", .request_id = "slow"};
  const auto ended = client.RunAsync(slow, "1h");
  const JobId id = client.SubmitAsync(slow, "1h").Get().id;
  EXPECT_TRUE(client.RunAsync({.kind = "echo"}, "").Get().ok());
  EXPECT_FALSE(IsFinal(client.Wait(id, milliseconds(1)).state));
  client.Cancel(id);
  EXPECT_EQ(ended.Get().state, State::kCancelled);
}

TEST(Steady, ContinuationsMaySubmitPastTheLimit) {
  Client client({.max_in_flight = 1});
  const auto chained = client.RunAsync({.kind = "sleep"}, "20ms").Then([&](const Result&) {
    client.RunAsync({.kind = "echo"}, "first");
    return client.RunAsync({.kind = "echo"}, "second");
  });
  EXPECT_EQ(chained.Get().output, "second");
}

TEST(Steady, DestructionCompletesEveryFuture) {
  std::vector<Future<Result>> futures;
  {
    Client client;
    futures = {client.RunAsync({.kind = "sleep"}, "20ms"),
               client.RunAsync({.kind = "echo"}, Patterned(2 << 20))};
  }
  for (const auto& future : futures) EXPECT_TRUE(future.IsReady() && future.Get().ok());
}

TEST(Steady, DestructionWaitsForWhatContinuationsSubmit) {
  Future<Result> last;
  {
    Client client;
    const auto echo = [&](size_t size) {
      return [&client, size](const Result&) {
        return client.RunAsync({.kind = "echo"}, Patterned(size));
      };
    };
    last = echo(2 << 20)({}).Then(echo(1)).Then(echo(2 << 20)).Then(echo(2));
  }
  ASSERT_TRUE(last.IsReady());
  EXPECT_EQ(last.Get().output, Patterned(2));
}

TEST(Steady, AnySizeOfInputAndOutput) {
  Client client;
  for (const size_t size : {0, 512 << 10, (512 << 10) + 1, 5 << 20}) {
    const std::string input = Patterned(size);
    EXPECT_TRUE(client.Run({.kind = "echo"}, input).output == input) << size;
    EXPECT_TRUE(client.RunAsync({.kind = "echo"}, input).Get().output == input) << size;
  }
  const std::string large = Patterned(3 << 20);
  const JobSpec copy{.kind = "echo", .input_from = {client.Run({.kind = "echo"}, large).id}};
  EXPECT_TRUE(client.Run(copy, "").output == large);
  EXPECT_TRUE(client.RunAsync(copy, "").Get().output == large);
}

TEST(Steady, LargeItemsComeBackInPieces) {
  const std::vector<std::string> items = {"a", Patterned(5 << 20), "", Patterned(1 << 20), "z"};
  std::vector<std::string> outputs(items.size());
  const auto gather = [&](std::span<ItemResult> results) {
    for (const ItemResult& item : results) outputs[item.index] += item.output;
  };
  EXPECT_TRUE(Client().RunBatch({.kind = "echo"}, ItemsOf(items), {.on_items = gather}).ok());
  EXPECT_TRUE(outputs == items);
}

TEST(Steady, ErrorsHaveTypes) {
  Client client;
  EXPECT_THROW(client.Get("999999999"), NotFound);
  client.Run({.kind = "echo", .request_id = "once"}, "a");
  EXPECT_THROW(client.Run({.kind = "echo", .request_id = "once"}, "b"), Conflict);
  EXPECT_THROW(Client({.server = "no port"}), InvalidRequest);
  EXPECT_THROW(Client({.server = client.address() + ".absent"}), Unavailable);

  client.PausePool("tight");
  const JobSpec tight{.kind = "echo", .pool = "tight"};
  client.SubmitAsync(tight, "").Get();
  try {
    client.SubmitAsync(tight, "").Get();
    ADD_FAILURE() << "a full queue took a job";
  } catch (const Overloaded& error) {
    EXPECT_EQ(error.reason(), "QUEUE_FULL");
    EXPECT_GT(error.retry_delay().count(), 0);
  }
}

TEST(Interrupted, EveryDurableJobIsAcceptedOnce) {
  constexpr size_t kJobs = 3000;
  Client client({.max_in_flight = 200});
  EXPECT_EQ(EchoMany(client, {.kind = "echo"}, kJobs).size(), kJobs);
  size_t stored = 0;
  client.List({}, SIZE_MAX, [&](std::span<const Job> jobs) { stored += jobs.size(); });
  EXPECT_EQ(stored, kJobs);
}

TEST(EachInterrupted, EveryDurableJobIsAcceptedOnce) {
  Client client({.max_in_flight = 200});
  const std::set<JobId> ids = EchoEach(client, {.kind = "echo"}, Numbers(3000));
  std::set<JobId> stored;
  client.List({}, SIZE_MAX, [&](std::span<const Job> jobs) {
    for (const Job& job : jobs) stored.insert(job.id);
  });
  EXPECT_EQ(ids.size(), 3000);
  EXPECT_EQ(stored, ids);
}

TEST(Balanced, CallsTakeTheNodesInTurn) {
  Client client;
  for (int i = 0; i < 30; ++i)
    EXPECT_TRUE(client.Run({.kind = "echo", .ephemeral = true}, "").ok());
}

TEST(Abandoned, FuturesFailWhenTheServerStaysAway) {
  Client client({.reconnect_timeout = milliseconds(100)});
  const auto ephemeral = client.RunAsync({.kind = "sleep", .ephemeral = true}, "1h");
  const auto durable = client.RunAsync({.kind = "sleep"}, "1h");
  EXPECT_THROW(ephemeral.Get(), Unavailable);
  EXPECT_THROW(durable.Get(), Unavailable);
  EXPECT_THROW(client.Kinds(), Unavailable);
}

}  // namespace
}  // namespace cleave::client
