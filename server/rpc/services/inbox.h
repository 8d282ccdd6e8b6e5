// Where the engine, from any thread, leaves what a call waits for.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>

#include "server/jobs/engine.h"
#include "server/rpc/transport/call.h"

namespace cleave::rpc {

// It may outlive its call, since the engine shares it.
class Inbox : public Listener, public std::enable_shared_from_this<Inbox> {
 public:
  explicit Inbox(Call& call) : loop_(call.loop()), call_(&call) {}

  // For the loop's thread, when the call ends.
  void Close(Engine& engine);

 protected:
  // Has the call look again at what it waits for.
  void Notify();

 private:
  // Whether the engine has nothing left to keep or do for this listener.
  virtual bool settled() const = 0;

  const std::shared_ptr<Loop> loop_;
  // For the loop's thread. Null once closed.
  Call* call_;
  std::atomic<bool> notified_ = false;
};

// An inbox that is open until the handler's scope ends.
template <typename Box>
class Open {
 public:
  template <typename... Args>
  Open(Call& call, Engine& engine, Args&... args)
      : engine_(engine), box_(std::make_shared<Box>(call, args...)) {}
  Open(const Open&) = delete;
  Open& operator=(const Open&) = delete;
  ~Open() { box_->Close(engine_); }

  Box* operator->() const { return box_.get(); }
  Box& operator*() const { return *box_; }
  Reply MakeReply(Interest interest, uint64_t tag = 0) const { return {box_, tag, interest}; }

 private:
  Engine& engine_;
  const std::shared_ptr<Box> box_;
};

// Keeps the latest news of one job, so a slow reader skips changes and costs no memory.
class JobInbox final : public Inbox {
 public:
  using Inbox::Inbox;

  void OnRecord(uint64_t tag, const JobRecord& record, bool more) override;
  void OnRefusal(uint64_t tag, const Refusal& refusal) override;

  bool has_news() const;
  // Needs has_news(). Throws the refusal, if that is the news.
  JobRecord Take();
  // Waits for news and takes it.
  Async Next(Call& call, JobRecord& job);

 private:
  bool settled() const override { return settled_; }

  mutable std::mutex mutex_;
  std::optional<JobRecord> record_;
  std::optional<Refusal> refusal_;

  // For the loop's thread.
  bool settled_ = false;
};

}  // namespace cleave::rpc
