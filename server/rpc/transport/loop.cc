#include "server/rpc/transport/loop.h"

#include <utility>

#include "cleave/base/vigil.h"

namespace cleave::rpc {

void Loop::Run() {
  internal::Vigil vigil;
  void* tag = nullptr;
  bool ok = false;
  while (!done()) {
    const bool crowd = Clock::now() < crowd_until_;
    vigil.Await(
        crowd ? internal::kShortWaitForCrowd : internal::kShortWait,
        [&] { return Poll(tag, ok) || has_posted(); }, [&] { Sleep(tag, ok); });
    if (tag != nullptr) static_cast<Completion*>(std::exchange(tag, nullptr))->Complete(ok);
    RunPosted();
  }
  queue_->Shutdown();
  while (queue_->Next(&tag, &ok)) {
  }
}

bool Loop::done() {
  const std::lock_guard lock(mutex_);
  // A thread that has claimed the bell may not have rung it yet, and needs the queue for that.
  return stopped_ && !ringing_;
}

bool Loop::has_posted() {
  const std::lock_guard lock(mutex_);
  return !posted_.empty();
}

bool Loop::Poll(void*& tag, bool& ok) {
  const auto status = queue_->AsyncNext(&tag, &ok, gpr_inf_past(GPR_CLOCK_MONOTONIC));
  // It may have left a tag of gRPC's own there.
  if (status != grpc::CompletionQueue::GOT_EVENT) tag = nullptr;
  return tag != nullptr;
}

void Loop::Sleep(void*& tag, bool& ok) {
  std::unique_lock lock(mutex_);
  const bool idle = sleeping_ = posted_.empty();
  lock.unlock();
  // Posts that never stop must not keep the calls' events waiting.
  idle ? queue_->Next(&tag, &ok) : Poll(tag, ok);
  lock.lock();
  sleeping_ = false;
}

void Loop::RunPosted() {
  {
    const std::lock_guard lock(mutex_);
    running_.swap(posted_);
  }
  for (const auto& function : running_) function();
  running_.clear();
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
    if (!sleeping_ || std::exchange(ringing_, true)) return;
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
