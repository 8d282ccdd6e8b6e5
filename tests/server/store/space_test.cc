// Conformance: deleting, retention, blobs and backups.
#include <algorithm>
#include <atomic>
#include <thread>

#include "tests/server/store/conformance.h"

namespace cleave {
namespace {

using enum State;
using enum Refusal::Reason;

std::vector<ItemRun> Runs(size_t count, size_t size) {
  std::vector<ItemRun> runs(count, {.count = 1, .packed = Bytes::From(std::string(size, 'r'))});
  for (size_t i = 0; i < count; ++i) runs[i].first = i;
  return runs;
}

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

TEST_P(Conformance, SpaceComesBackAroundPendingJobs) {
  const JobId oldest = Add(kQueued);
  std::vector<JobWrite> writes(20'000);
  for (size_t i = 0; i < writes.size(); ++i) {
    writes[i] = NewJob(kSucceeded, {.labels = {{"n", std::to_string(i)}}});
    writes[i].record.input = Bytes::From(std::string(i % 100 == 0 ? 20'000 : 200, 'i'));
  }
  writes[1].record.status.output = Saved(Large('o'));
  writes[2].item_runs = Runs(50, 50'000);
  writes[3].log = {{1, 0, Large('l')}};
  writer().Commit(writes);
  const JobId newest = Add(kQueued);
  EXPECT_GT(store().Space().used, 12'000'000);

  TidyFully(At(2));
  EXPECT_LT(store().Space().used, 600'000);
  EXPECT_EQ(IdsOf(store().List({}).jobs), (Ids{newest, oldest}));
}

TEST_P(Conformance, KeepsABlobUntilNothingCanReferToIt) {
  const auto is_gone = [&](const Bytes& bytes) {
    TidyFully(At(0));
    return Refused([&] { Loaded(bytes); }).reason == kDataLoss;
  };
  const Bytes orphan = Saved(Large('a'));
  EXPECT_FALSE(orphan.file);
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

TEST_P(Conformance, ABackupIsWholeWhileJobsComeAndGo) {
  const JobId queued = Add(kQueued);
  std::atomic<bool> done = false;
  std::jthread backups([&] {
    for (int i = 0; i < 5; ++i) store().Backup(root() / "backups" / std::to_string(i) / "");
    done = true;
  });
  // Each job's blob is deleted as soon as the next job is in.
  for (JobId previous = 0; !done;) {
    JobWrite write = NewJob(kSucceeded);
    write.record.status.output = Saved(Large(static_cast<char>(write.record.id)));
    Commit(write);
    if (previous != 0) writer().Delete(previous);
    previous = write.record.id;
  }
  backups.join();
  EXPECT_EQ(Refused([&] { store().Backup(root() / "backups/0"); }).reason, kInvalidRequest);
  store().Backup(root() / "backups/5");

  for (int i = 0; i <= 5; ++i) {
    Reopen("backups/" + std::to_string(i));
    EXPECT_EQ(IdsOf(writer().Claim({"p", {"k"}, false, 9})), Ids{queued});
    for (const JobId id : IdsOf(store().List({.state = kSucceeded}).jobs)) {
      EXPECT_TRUE(Loaded(store().Get(id)->status.output) == Large(static_cast<char>(id)));
    }
  }
}

}  // namespace
}  // namespace cleave
