#include "util/grpc_tuning.h"

#include <cstdlib>

#include <absl/synchronization/mutex.h>

namespace cleave {

void TuneGrpc() {
  // Current releases read sockets on threads of their own, which doubles a round trip. Without
  // that, whoever waits on a completion queue reads. Names that a release lacks are ignored.
  setenv("GRPC_EXPERIMENTS", "-event_engine_client,-event_engine_listener", /*replace=*/0);
  // Debian builds Abseil with a check that takes a global lock whenever gRPC nests two of its own.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
}

}  // namespace cleave
