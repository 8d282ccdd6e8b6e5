// A kind that starts a program for each job, item or chunk.
#pragma once

#include <memory>

#include "cleave/kind.h"
#include "server/config/kind_config.h"

namespace cleave {

// Starts no process. Throws std::invalid_argument for a program that is missing, or a placeholder
// that would let a client's value be run as code.
std::shared_ptr<Kind> MakeCommandKind(const CommandConfig& config);

}  // namespace cleave
