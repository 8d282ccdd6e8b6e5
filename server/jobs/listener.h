#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "server/jobs/record.h"
#include "server/jobs/refusal.h"

namespace cleave {

class Job;

// When a listener hears of a job.
enum class Interest {
  // Once, as soon as the job is accepted. It may be final by then.
  kAcceptance,
  // Once, when the job is final.
  kResult,
  // At acceptance and after each change, new item results and log lines included, until it is
  // final.
  kChanges,
};

// The way back to one client call, which tells its jobs apart by tags of its choosing. A tag gets
// the records that it asked for, in order and only once they are on disk, or a refusal. Both may
// come on any thread, the caller's included, and must not block or call the engine.
class Listener {
 public:
  virtual ~Listener() = default;

  // The record has only the size of its input.
  virtual void OnRecord(uint64_t tag, const JobRecord& record) = 0;
  virtual void OnRefusal(uint64_t tag, const Refusal& refusal) = 0;

  // Whether Engine::Forget has been called.
  bool gone() const { return gone_.load(std::memory_order_acquire); }

 private:
  friend class Engine;

  std::atomic<bool> gone_ = false;
  std::mutex mutex_;
  // The ephemeral jobs that end with this listener, and some that have ended.
  std::vector<std::weak_ptr<Job>> ephemeral_;
};

struct Reply {
  std::shared_ptr<Listener> listener;
  uint64_t tag = 0;
  Interest interest = Interest::kAcceptance;
};

}  // namespace cleave
