// The suite that every store must pass. A store joins it with one INSTANTIATE_TEST_SUITE_P.
#pragma once

#include <cstdlib>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <gtest/gtest.h>

#include "server/jobs/refusal.h"
#include "server/jobs/store.h"

namespace cleave {

// Opens the store that belongs to a data folder. Whoever had it open before counts as gone.
using StoreOpener = std::unique_ptr<Store> (*)(const std::filesystem::path& data_dir);

using Ids = std::vector<JobId>;

inline Time At(int seconds) { return Time(std::chrono::seconds(1'800'000'000 + seconds)); }

inline Ids IdsOf(const std::vector<JobRecord>& jobs) {
  Ids ids;
  ids.reserve(jobs.size());
  for (const JobRecord& job : jobs) ids.push_back(job.id);
  return ids;
}

inline std::vector<ItemRun> Runs(size_t count, size_t size) {
  std::vector<ItemRun> runs(count, {.count = 1, .packed = Bytes::From(std::string(size, 'r'))});
  for (size_t i = 0; i < count; ++i) runs[i].first = i;
  return runs;
}

// The refusal that `call` throws.
Refusal Refused(auto call) {
  try {
    call();
  } catch (const Refusal& refusal) {
    return refusal;
  }
  throw std::logic_error("the call was not refused");
}

class StoreFixture : public testing::Test {
 protected:
  explicit StoreFixture(StoreOpener open) : open_(open) { Reopen(); }
  ~StoreFixture() override {
    store_.reset();
    std::filesystem::remove_all(root_);
  }

  Store& store() { return *store_; }
  StoreWriter& writer() { return store_->writer(); }
  const std::filesystem::path& root() const { return root_; }
  std::filesystem::path data_dir() const { return root_ / "data"; }

  void Close() { store_.reset(); }
  void Reopen(const std::string& folder = "data") {
    Close();
    store_ = open_(root_ / folder);
  }

  // The write of a new job, which is left free. Its pool is "p" and its kind "k" unless given.
  JobWrite NewJob(State state, JobSpec spec = {}) {
    if (spec.pool.empty()) spec.pool = "p";
    if (spec.kind.empty()) spec.kind = "k";
    JobWrite write{.is_new = true, .release = true};
    write.record.id = writer().ReserveIds(1).at(0);
    write.record.spec = std::make_shared<JobSpec>(std::move(spec));
    write.record.status = {.state = state, .create_time = At(0)};
    if (IsFinal(state)) write.record.status.end_time = At(1);
    return write;
  }

  static JobWrite Change(JobRecord job, State state) {
    job.status.state = state;
    if (IsFinal(state)) job.status.end_time = At(1);
    return {.record = std::move(job)};
  }

  Ids Skipped(const JobWrite& write) { return writer().Commit({&write, 1}); }

  JobId Commit(const JobWrite& write) {
    EXPECT_EQ(Skipped(write), Ids{});
    return write.record.id;
  }

  JobId Add(State state, JobSpec spec = {}) { return Commit(NewJob(state, std::move(spec))); }
  void Finish(JobId id, State state) { Commit(Change(writer().Seize(id).value(), state)); }

  // Bytes as the store would give them back: in a saved blob, with no file, if they are large.
  Bytes Saved(std::string_view text) {
    Spool spool(root_);
    spool.Append(text);
    Bytes bytes = spool.Finish();
    store().Save(bytes);
    if (const auto kept = std::exchange(bytes.file, nullptr)) {
      EXPECT_TRUE(kept->view() == text);
    }
    return bytes;
  }

  std::string Loaded(Bytes bytes) {
    store().Load(bytes);
    EXPECT_TRUE(bytes.readable());
    return std::string(bytes.view());
  }

  // Over 12 MB, with every kind of content.
  std::vector<JobWrite> AddManyFinishedJobs() {
    std::vector<JobWrite> writes(20'000);
    for (size_t i = 0; i < writes.size(); ++i) {
      writes[i] = NewJob(State::kSucceeded, {.labels = {{"n", std::to_string(i)}}});
      writes[i].record.input = Bytes::From(std::string(i % 100 == 0 ? 20'000 : 200, 'i'));
    }
    writes[1].record.status.output = Saved(Large('o'));
    writes[2].item_runs = Runs(50, 50'000);
    writes[3].log = {{1, 0, Large('l')}};
    writer().Commit(writes);
    return writes;
  }

  void TidyFully(Time cutoff) {
    while (writer().Tidy(cutoff)) {
    }
  }

  static std::string Large(char fill) { return std::string(kMemoryLimit + 1, fill); }

 private:
  static std::filesystem::path MakeRoot() {
    std::string path = testing::TempDir() + "cleave-store-XXXXXX";
    if (mkdtemp(path.data()) == nullptr) ThrowErrno("cannot create " + path);
    return path;
  }

  const StoreOpener open_;
  const std::filesystem::path root_ = MakeRoot();
  std::unique_ptr<Store> store_;
};

class Conformance : public testing::WithParamInterface<StoreOpener>, public StoreFixture {
 protected:
  Conformance() : StoreFixture(GetParam()) {}
};

}  // namespace cleave
