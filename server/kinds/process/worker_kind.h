// A kind whose tasks go to long-lived processes, which speak docs/worker-protocol.md.
#pragma once

#include <memory>

#include "cleave/kind.h"
#include "server/config/kind_config.h"

namespace cleave {

// Starts no process until there is a task, and ends its processes when destroyed. Throws
// std::invalid_argument for a program that is missing, or a placeholder among its arguments.
std::shared_ptr<Kind> MakeWorkerKind(const WorkerConfig& config);

}  // namespace cleave
