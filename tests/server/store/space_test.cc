// Conformance: deleting, retention and blobs.
#include "tests/server/store/conformance.h"

namespace cleave {
namespace {

using enum State;
using enum Refusal::Reason;

TEST_P(Conformance, DeletesOnlyWhatIsFinalAndNotNeeded) {
  JobWrite write = NewJob(kSucceeded);
  write.log = {{1, 0, "log"}};
  write.item_runs = Runs(100, 3);
  const JobId parent = Commit(write);
  const JobId child = Add(kWaiting, {.input_from = {parent}});

  EXPECT_EQ(Refused([&] { writer().Delete(child + 1); }).reason, kNotFound);
  EXPECT_EQ(Refused([&] { writer().Delete(child); }).reason, kWrongState);
  EXPECT_EQ(Refused([&] { writer().Delete(parent); }).reason, kWrongState);
  Finish(child, kFailed);
  writer().Delete(parent);

  EXPECT_EQ(IdsOf(store().List({}).jobs), Ids{child});
  EXPECT_TRUE(store().ReadLog(parent, 0, 0).empty());
  EXPECT_TRUE(store().ReadItems(parent, {}, 100).empty());
}

TEST_P(Conformance, RetentionSparesWhatIsRecentUnfinishedOrNeeded) {
  const auto listed = [&] { return IdsOf(store().List({.pool = "p"}).jobs); };
  JobWrite write = NewJob(kSucceeded);
  write.record.status.end_time = At(50);
  const JobId recent = Commit(write);
  Add(kFailed);
  const JobId parent = Add(kSucceeded);
  writer().ReserveIds(100'000);
  const JobId child = Add(kQueued, {.after = {parent}});

  TidyFully(At(50));
  EXPECT_EQ(listed(), (Ids{child, parent, recent}));
  Finish(child, kSucceeded);
  TidyFully(At(50));
  EXPECT_EQ(listed(), Ids{recent});
  TidyFully(At(51));
  EXPECT_EQ(listed(), Ids{});
}

TEST_P(Conformance, RetentionRemovesAllOfAJobAroundPendingOnes) {
  const JobId oldest = Add(kQueued);
  const std::vector<JobWrite> writes = AddManyFinishedJobs();
  const JobId newest = Add(kQueued);
  TidyFully(At(2));
  EXPECT_EQ(IdsOf(store().List({}).jobs), (Ids{newest, oldest}));
  EXPECT_EQ(Refused([&] { Loaded(writes[1].record.status.output); }).reason, kDataLoss);
}

TEST_P(Conformance, KeepsABlobUntilNothingCanReferToIt) {
  const auto is_gone = [&](const Bytes& bytes) {
    TidyFully(At(0));
    return Refused([&] { Loaded(bytes); }).reason == kDataLoss;
  };
  const Bytes orphan = Saved(Large('a'));
  Reopen();
  const Bytes pending = Saved(Large('b'));
  EXPECT_TRUE(is_gone(orphan));
  EXPECT_TRUE(Loaded(pending) == Large('b'));
  store().Discard(pending);
  EXPECT_TRUE(is_gone(pending));

  Add(kQueued, {.request_id = "taken"});
  JobWrite loser = NewJob(kQueued, {.request_id = "taken"});
  loser.record.input = Saved(Large('c'));
  EXPECT_EQ(Skipped(loser), Ids{loser.record.id});
  EXPECT_TRUE(is_gone(loser.record.input));

  JobWrite kept = NewJob(kQueued);
  kept.record.input = Saved(Large('d'));
  Commit(kept);
  store().Discard(kept.record.input);
  TidyFully(At(0));
  EXPECT_TRUE(Loaded(kept.record.input) == Large('d'));
}

TEST_P(Conformance, ALoadedBlobOutlivesItsJobAndCanBeSavedAgain) {
  JobWrite write = NewJob(kFailed);
  write.record.input = Saved(Large('a'));
  Bytes input = store().ReadInput(Commit(write));
  store().Load(input);
  writer().Delete(write.record.id);
  TidyFully(At(0));
  EXPECT_TRUE(input.view() == Large('a'));

  JobWrite retry = NewJob(kQueued);
  store().Save(input);
  retry.record.input = input;
  EXPECT_TRUE(Loaded(store().ReadInput(Commit(retry))) == Large('a'));
}

}  // namespace
}  // namespace cleave
