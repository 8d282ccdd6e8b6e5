#include "cleave/future/timer.h"

#include "cleave/base/errors.h"
#include "cleave/base/timer.h"

namespace cleave::internal {

void ExpireAt(const std::shared_ptr<FutureCore>& future, Deadline deadline) {
  if (deadline == kNever || future->IsReady()) return;
  // Never destroyed, because other threads may still be using it while the process exits.
  static auto* const timer = new Timer("cleave-timer");
  const Timer::Ticket ticket =
      timer->At(deadline, [future] { future->Abandon(std::make_exception_ptr(TimedOut())); });
  future->OnReady([ticket] { timer->Cancel(ticket); });
}

}  // namespace cleave::internal
