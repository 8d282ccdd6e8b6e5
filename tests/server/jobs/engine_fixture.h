// An engine on a real store, with kinds that a test writes as lambdas.
#pragma once

#include <cstdlib>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <spdlog/spdlog.h>

#include "cleave/base/errors.h"
#include "cleave/base/futex.h"
#include "server/jobs/engine.h"
#include "server/store/sqlite_store.h"

namespace cleave {

inline constexpr auto kPatience = std::chrono::seconds(60);

class LambdaKind : public Kind {
 public:
  LambdaKind(std::function<void(Work&)> run, KindInfo info)
      : run_(std::move(run)), info_(std::move(info)) {}

  KindInfo Describe() const override { return info_; }
  void Run(Work& work) override { run_(work); }

 private:
  std::function<void(Work&)> run_;
  KindInfo info_;
};

inline void Echo(Work& work) { work.Write(work.input()); }

// Returns when `gate` is set, and throws if the work is stopped first.
inline void HoldUntil(Work& work, const Event& gate) {
  while (!gate.Wait(DeadlineAfter(std::chrono::milliseconds(1)))) {
    if (work.stop_token().stop_requested()) throw Cancelled();
  }
}

// Keeps what the engine says about one job.
class Answer : public Listener {
 public:
  void OnRecord(uint64_t /*tag*/, const JobRecord& record, bool /*more*/) override {
    const std::lock_guard lock(mutex_);
    records_.push_back(record);
    changed_.Unpark();
  }

  void OnRefusal(uint64_t /*tag*/, const Refusal& refusal) override {
    const std::lock_guard lock(mutex_);
    refusal_ = refusal;
    changed_.Unpark();
  }

  // The first record that `matches`. Throws the refusal if that comes instead.
  JobRecord Await(const std::function<bool(const JobRecord&)>& matches) {
    for (size_t seen = 0;;) {
      {
        const std::lock_guard lock(mutex_);
        for (; seen < records_.size(); ++seen) {
          if (matches(records_[seen])) return records_[seen];
        }
        if (refusal_) throw Refusal(*refusal_);
      }
      if (!changed_.Park(DeadlineAfter(kPatience))) throw TimedOut();
    }
  }

  JobRecord Accepted() {
    return Await([](const JobRecord&) { return true; });
  }
  JobRecord In(State state) {
    return Await([&](const JobRecord& job) { return job.status.state == state; });
  }
  JobRecord Final() {
    return Await([](const JobRecord& job) { return IsFinal(job.status.state); });
  }
  Refusal::Reason Refused() {
    try {
      Await([](const JobRecord&) { return false; });
    } catch (const Refusal& refusal) {
      return refusal.reason;
    }
    std::abort();
  }

  std::vector<JobRecord> records() {
    const std::lock_guard lock(mutex_);
    return records_;
  }

 private:
  Parker changed_;
  std::mutex mutex_;
  std::vector<JobRecord> records_;
  std::optional<Refusal> refusal_;
};

class EngineFixture : public testing::Test {
 protected:
  EngineFixture() {
    spdlog::set_level(spdlog::level::off);
    std::string name = testing::TempDir() + "cleave-engine-XXXXXX";
    dir = mkdtemp(name.data());
    scratch = dir / "scratch";
    std::filesystem::create_directory(scratch);
    config.jobs.retry_delay = std::chrono::milliseconds(1);
    config.jobs.limits.min_free_disk = 0;
    config.pools.emplace_back().executor.name = "main";
    Declare("echo", Echo, {.pure = true});
    Declare("hold", [this](Work& work) { HoldUntil(work, gate); });
  }

  ~EngineFixture() override {
    Stop();
    std::filesystem::remove_all(dir);
  }

  ExecutorOptions& pool() { return config.pools[0].executor; }
  void Threads(size_t count) { pool().core_threads = pool().max_threads = count; }

  KindConfig& Declare(const std::string& name, std::shared_ptr<Kind> kind) {
    config.kinds.push_back({{.name = name, .pool = "main"}, std::move(kind)});
    return config.kinds.back().config;
  }
  KindConfig& Declare(const std::string& name, std::function<void(Work&)> run, KindInfo info = {}) {
    return Declare(name, std::make_shared<LambdaKind>(std::move(run), std::move(info)));
  }

  void Start() {
    Stop();
    store = OpenSqliteStore(dir);
    engine.emplace(config, *store, scratch);
  }

  void Stop() {
    engine.reset();
    store.reset();
  }

  std::shared_ptr<Answer> Send(Submission submission, Interest interest = Interest::kChanges) {
    auto answer = std::make_shared<Answer>();
    submission.reply = {answer, 0, interest};
    engine->Submit({&submission, 1});
    return answer;
  }

  std::shared_ptr<Answer> Submit(JobSpec spec, std::string input = "") {
    return Send({std::move(spec), Bytes::From(std::move(input))});
  }

  std::shared_ptr<Answer> Follow(JobId id) {
    auto answer = std::make_shared<Answer>();
    engine->Follow(id, {answer, 0, Interest::kChanges});
    return answer;
  }

  JobRecord Cancel(JobId id) {
    const auto answer = std::make_shared<Answer>();
    engine->Cancel(id, {answer});
    return answer->Final();
  }

  std::filesystem::path dir;
  std::filesystem::path scratch;
  Event gate;
  EngineConfig config;
  std::unique_ptr<Store> store;
  std::optional<Engine> engine;
};

}  // namespace cleave
