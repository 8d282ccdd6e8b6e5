#include "cleave/future/state.h"

#include <list>
#include <mutex>
#include <stdexcept>
#include <utility>

#include "cleave/base/errors.h"

namespace cleave::internal {
namespace {

// A continuation usually completes another future, so a chain of them would nest without limit.
// Beyond a small depth they are put off until the stack has unwound to the outermost one.
class Trampoline {
 public:
  static void Run(Task continuation) noexcept {
    if (current != nullptr) return current->Nest(std::move(continuation));
    Trampoline outermost;
    current = &outermost;
    outermost.Nest(std::move(continuation));
    while (RunOnePutOff()) {
    }
    current = nullptr;
  }

  static bool RunOnePutOff() noexcept {
    if (current == nullptr || current->put_off_.empty()) return false;
    Task continuation = std::move(current->put_off_.front());
    current->put_off_.pop_front();
    continuation();
    return true;
  }

 private:
  static constexpr int kMaxDepth = 16;
  static inline thread_local Trampoline* current = nullptr;

  void Nest(Task continuation) {
    if (depth_ == kMaxDepth) return put_off_.push_back(std::move(continuation));
    ++depth_;
    // Destroying it may break a promise, so that too must count as nested.
    std::exchange(continuation, {})();
    --depth_;
  }

  int depth_ = 0;
  std::list<Task> put_off_;
};

}  // namespace

bool RunPutOffContinuation() { return Trampoline::RunOnePutOff(); }

void FutureCore::Publish(std::exception_ptr error) {
  error_ = std::move(error);
  ready_.Set();
  std::unique_lock lock(mutex_);
  std::vector<Task> continuations = std::move(continuations_);
  lock.unlock();
  for (Task& continuation : continuations) Trampoline::Run(std::move(continuation));
}

bool FutureCore::Fail(std::exception_ptr error) {
  if (!error) throw std::invalid_argument("a promise cannot fail with a null exception_ptr");
  if (!Claim()) return false;
  Publish(std::move(error));
  return true;
}

bool FutureCore::Abandon(std::exception_ptr error) {
  if (!Claim()) return false;
  stop().request_stop();
  Publish(std::move(error));
  return true;
}

bool FutureCore::Wait(Deadline deadline) const {
  while (!IsReady() && RunPutOffContinuation()) {
  }
  return ready_.Wait(deadline);
}

void FutureCore::OnReady(Task continuation) {
  std::unique_lock lock(mutex_);
  if (!IsReady()) return continuations_.push_back(std::move(continuation));
  lock.unlock();
  Trampoline::Run(std::move(continuation));
}

std::stop_source FutureCore::stop() {
  const std::lock_guard lock(mutex_);
  if (!stop_.stop_possible()) stop_ = {};
  return stop_;
}

void FutureCore::DropPromise() {
  if (claimed()) return;
  if (promises_.fetch_sub(1, std::memory_order_acq_rel) == 1 && !claimed()) {
    Fail(std::make_exception_ptr(BrokenPromise()));
  }
}

}  // namespace cleave::internal
