#include "server/rpc/services/inbox.h"

namespace cleave::rpc {

void Inbox::Close(Engine& engine) {
  call_ = nullptr;
  if (!settled()) engine.Forget(*this);
}

void Inbox::Notify() {
  if (notified_.exchange(true)) return;
  loop_->Post([self = shared_from_this()] {
    // Cleared before the call looks, so news that it misses is notified afresh.
    self->notified_ = false;
    if (self->call_ != nullptr) self->call_->Wake();
  });
}

void JobInbox::OnRecord(uint64_t /*tag*/, const JobRecord& record, bool /*more*/) {
  {
    const std::lock_guard lock(mutex_);
    record_ = record;
  }
  Notify();
}

void JobInbox::OnRefusal(uint64_t /*tag*/, const Refusal& refusal) {
  {
    const std::lock_guard lock(mutex_);
    refusal_ = refusal;
  }
  Notify();
}

bool JobInbox::has_news() const {
  const std::lock_guard lock(mutex_);
  return record_ || refusal_;
}

JobRecord JobInbox::Take() {
  const std::lock_guard lock(mutex_);
  if (!record_) throw Refusal(*refusal_);
  JobRecord job = *std::exchange(record_, std::nullopt);
  // The engine keeps an ephemeral batch's results until its listener is forgotten.
  settled_ = IsFinal(job.status.state) && !(job.spec->ephemeral && job.spec->batch);
  return job;
}

Async JobInbox::Next(Call& call, JobRecord& job) {
  co_await call.Until([this] { return has_news(); });
  job = Take();
}

}  // namespace cleave::rpc
