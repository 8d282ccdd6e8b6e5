#include "cleave/forkjoin/worker.h"

#include <algorithm>
#include <utility>

#include "cleave/base/thread.h"
#include "cleave/forkjoin/join.h"
#include "cleave/forkjoin/scheduler.h"

namespace cleave::internal {
namespace {

// Left for the forking frame, a leaf's own calls and unwinding; a quarter of the stack if that is
// less.
constexpr uintptr_t kStackReserve = 512 << 10;

// A worker that offers fewer forks than this records every one, whatever its pace.
constexpr int64_t kMinOffered = 2;

}  // namespace

// Points the worker at a task's job and group, and back again afterwards.
class Worker::TaskScope {
 public:
  TaskScope(Worker& worker, Job& job, const Group& group)
      : worker_(worker),
        job_(worker.job()),
        group_(std::exchange(worker.group_, &group)),
        pace_(std::exchange(worker.pace_, nullptr)) {
    worker.job_.store(&job, std::memory_order_relaxed);
    worker.aborted_groups_ = &job.aborted_groups;
    worker.Interrupt();
  }

  ~TaskScope() {
    worker_.job_.store(job_, std::memory_order_relaxed);
    worker_.group_ = group_;
    worker_.pace_ = pace_;
  }

 private:
  Worker& worker_;
  Job* const job_;
  const Group* const group_;
  Pace* const pace_;
};

// Counts one recorded fork towards its recursion's pace, starting a new one at a new site.
class Worker::ForkScope {
 public:
  ForkScope(Worker& worker, Site site) : worker_(worker), outer_(worker.pace_) {
    if (outer_ == nullptr || outer_->site() != site) worker.pace_ = &own_.emplace(site);
    worker.pace_->EnterFork();
  }

  ~ForkScope() {
    worker_.Interrupt();
    worker_.pace_->LeaveFork();
    worker_.pace_ = outer_;
  }

 private:
  Worker& worker_;
  Pace* const outer_;
  std::optional<Pace> own_;
};

void Worker::AdoptCurrentStack() {
  const StackBounds stack = CurrentStack();
  const uintptr_t size = stack.high - stack.low;
  stack_floor_ = stack.low + std::min(kStackReserve, size / 4);
  help_floor_ = stack.low + size / 2;
}

void Worker::RunRoot(Job& job, Body body) {
  const TaskScope scope(*this, job, job.root);
  // Workers that went to sleep before this job began have not asked it for work.
  asked_at_.store(Deadline{}, std::memory_order_relaxed);
  ThrowIfCancelled();
  body(*this);
}

void Worker::RunStolen(Frame& frame) {
  steals_.store(steals() + 1, std::memory_order_relaxed);
  Worker& owner = *frame.owner;
  Run(frame);
  frame.done.store(true, std::memory_order_release);
  owner.sleeper_.parker.Unpark();
}

void Worker::Run(Frame& frame) {
  const TaskScope scope(*this, *frame.job, *frame.group);
  if (IsCancelled()) return scheduler_.Abort(*frame.job, *frame.group);
  try {
    frame.body(*this);
  } catch (...) {
    Fail(*frame.group);
  }
}

void Worker::Join(Site site, Body a, Body b) {
  CheckMayFork();
  const ForkScope scope(*this, site);
  Group group(group_);
  Frame frame{.body = b, .group = &group, .job = job(), .owner = this};

  if (!Offer(frame)) [[unlikely]] {
    RunSide(a);
    return RunSide(b);
  }
  bool stolen = true;
  group_ = &group;
  try {
    RunSide(a);
    stolen = !deque_.Pop();
  } catch (...) {
    group_ = group.parent;
    if (deque_.Pop()) throw;
    Fail(group);
  }
  group_ = group.parent;
  if (!stolen) [[likely]] {
    return RunSide(b);
  }
  Await(frame);
  if (group.aborted.load(std::memory_order_relaxed)) std::rethrow_exception(Conclude(group));
}

inline void Worker::RunSide(Body side) {
  const bool small = pace_->AtHorizon() && deque_.size() >= kMinOffered && !IsCancelled();
  // This can overwrite an Interrupt, which then takes effect when this small side has ended.
  inline_site_.store(small ? pace_->site() : nullptr, std::memory_order_relaxed);
  side(*this);
}

void Worker::CheckMayFork() const {
  if (StackPointer() <= stack_floor_) throw StackExhausted();
  ThrowIfCancelled();
}

bool Worker::Offer(Frame& frame) {
  if (!deque_.Push(frame)) return false;
  if (asked_at_.load() != kNotAsked) [[unlikely]] {
    AnswerRequest();
  }
  return true;
}

[[gnu::cold]] void Worker::AnswerRequest() {
  asked_at_.store(kNotAsked);
  if (pace_ != nullptr) pace_->Forget();
  deque_.Publish();
  scheduler_.WakeHelper(*job());
}

Duration Worker::AskForWork(Deadline now) {
  if (inline_site_.load(std::memory_order_relaxed) != nullptr) Interrupt();
  const Deadline asked_at = asked_at_.load();
  if (asked_at != kNotAsked) return now - asked_at;
  asked_at_.store(now);
  return Duration::zero();
}

void Worker::Await(const Frame& frame) {
  if (StackPointer() > help_floor_) return scheduler_.HelpUntil(*this, frame.done);
  while (!frame.done.load(std::memory_order_acquire)) sleeper_.parker.Park();
}

void Worker::Fail(Group& group) {
  try {
    throw;
  } catch (const Cancelled&) {  // NOLINT(bugprone-empty-catch): an effect, not a cause.
  } catch (...) {
    if (!group.has_error.exchange(true)) group.error = std::current_exception();
  }
  scheduler_.Abort(*job(), group);
}

std::exception_ptr Worker::Conclude(Group& group) {
  job()->aborted_groups.fetch_sub(1);
  return group.error ? std::move(group.error) : std::make_exception_ptr(Cancelled());
}

void ForkAndJoin(Context& context, Site site, Body a, Body b) {
  Worker::Of(context).Join(site, a, b);
}

}  // namespace cleave::internal
