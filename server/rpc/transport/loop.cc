#include "server/rpc/transport/loop.h"

#include <chrono>
#include <utility>

#include "cleave/base/hardware.h"
#include "cleave/base/time.h"

namespace cleave::rpc {

void Loop::Run() {
  void* tag = nullptr;
  bool ok = false;
  while (PrepareToPoll() && queue_->Next(&tag, &ok)) {
    {
      const std::lock_guard lock(mutex_);
      polling_ = false;
    }
    static_cast<Completion*>(tag)->Complete(ok);
    if (!RunPosted() && expecting_) Spin();
    expecting_ = false;
  }
  queue_->Shutdown();
  while (queue_->Next(&tag, &ok)) {
  }
}

bool Loop::RunPosted() {
  {
    const std::lock_guard lock(mutex_);
    running_.swap(posted_);
  }
  if (running_.empty()) return false;
  for (const auto& function : running_) function();
  running_.clear();
  return true;
}

void Loop::Spin() {
  // Long enough for a thread that is awake. Other calls wait meanwhile.
  const Deadline end = Clock::now() + std::chrono::microseconds(10);
  while (!RunPosted() && Clock::now() < end) internal::CpuRelax();
}

bool Loop::PrepareToPoll() {
  std::unique_lock lock(mutex_);
  // A thread that has claimed the bell may not have rung it yet, and needs the queue for that.
  if (stopped_) return ringing_;
  polling_ = true;
  if (!posted_.empty() && !std::exchange(ringing_, true)) {
    lock.unlock();
    Ring();
  }
  return true;
}

void Loop::Stop() {
  std::vector<std::function<void()>> dropped;
  const std::lock_guard lock(mutex_);
  stopped_ = true;
  dropped.swap(posted_);
}

void Loop::Post(std::function<void()> function) {
  {
    const std::lock_guard lock(mutex_);
    if (stopped_) return;
    posted_.push_back(std::move(function));
    if (!polling_ || std::exchange(ringing_, true)) return;
  }
  Ring();
}

void Loop::Ring() {
  bell_.Set(queue(), gpr_inf_past(GPR_CLOCK_MONOTONIC), static_cast<Completion*>(this));
}

void Loop::Complete(bool /*ok*/) {
  const std::lock_guard lock(mutex_);
  ringing_ = false;
}

}  // namespace cleave::rpc
