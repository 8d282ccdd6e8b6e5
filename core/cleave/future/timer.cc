#include "cleave/future/timer.h"

#include <cstdint>
#include <map>
#include <mutex>
#include <utility>

#include "cleave/base/errors.h"
#include "cleave/base/futex.h"
#include "cleave/base/thread.h"

namespace cleave::internal {
namespace {

class Timer {
 public:
  using Key = std::pair<Deadline, uint64_t>;

  Key Add(const std::shared_ptr<FutureCore>& future, Deadline deadline) {
    const std::lock_guard lock(mutex_);
    const Key key{deadline, added_++};
    pending_.emplace(key, future);
    if (deadline < next_look_) parker_.Unpark();
    return key;
  }

  void Remove(const Key& key) {
    const std::lock_guard lock(mutex_);
    pending_.erase(key);
  }

 private:
  [[noreturn]] void Serve() {
    while (true) {
      std::unique_lock lock(mutex_);
      const Deadline next = pending_.empty() ? kNever : pending_.begin()->first.first;
      next_look_ = next;
      if (next > Clock::now()) {
        lock.unlock();
        parker_.Park(next);
        continue;
      }
      const auto expired = pending_.extract(pending_.begin());
      lock.unlock();
      expired.mapped()->Abandon(std::make_exception_ptr(TimedOut()));
    }
  }

  std::mutex mutex_;
  std::map<Key, std::shared_ptr<FutureCore>> pending_;
  uint64_t added_ = 0;
  Deadline next_look_ = kNever;

  Parker parker_;
  Thread thread_{{.name = "cleave-timer"}, [this] { Serve(); }};
};

}  // namespace

void ExpireAt(const std::shared_ptr<FutureCore>& future, Deadline deadline) {
  if (deadline == kNever || future->IsReady()) return;
  // Never destroyed, because other threads may still be using it while the process exits.
  static auto* const timer = new Timer;
  future->OnReady([key = timer->Add(future, deadline)] { timer->Remove(key); });
}

}  // namespace cleave::internal
