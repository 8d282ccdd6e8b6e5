#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>

#include "server/jobs/record.h"
#include "server/jobs/refusal.h"
#include "server/jobs/weak_list.h"

namespace cleave {

class Convoy;
class Job;
class Outbox;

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

  // The record has only the size of its input. With `more`, records of other jobs are likely to
  // follow at once, and this one may be held back for a moment to travel with them.
  virtual void OnRecord(uint64_t tag, const JobRecord& record, bool more) = 0;
  virtual void OnRefusal(uint64_t tag, const Refusal& refusal) = 0;

  // Takes back the last `more`.
  virtual void OnLull() {}

  // Whether Engine::Forget has been called.
  bool gone() const { return gone_.load(std::memory_order_acquire); }

 private:
  friend class Ephemerals;

  std::atomic<bool> gone_ = false;
  std::mutex mutex_;
  bool tracked_ = false;
  WeakList<Job> ephemeral_;
  WeakList<Convoy> convoys_;
  std::shared_ptr<Outbox> outbox_;
};

// Without a listener it asks for nothing.
struct Reply {
  // Passes the record on if it is of interest, and returns whether that ends the reply.
  bool Tell(const JobRecord& record, bool more = false) const {
    if (!listener) return true;
    const bool last = interest == Interest::kAcceptance || IsFinal(record.status.state);
    if (last || interest == Interest::kChanges) listener->OnRecord(tag, record, more);
    return last;
  }

  void Refuse(const Refusal& refusal) const {
    if (listener) listener->OnRefusal(tag, refusal);
  }

  std::shared_ptr<Listener> listener;
  uint64_t tag = 0;
  Interest interest = Interest::kAcceptance;
};

}  // namespace cleave
