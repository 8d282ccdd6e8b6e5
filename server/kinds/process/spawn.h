#pragma once

#include <sys/types.h>

#include <span>
#include <string>

#include "server/kinds/process/guardian.h"
#include "server/kinds/process/program.h"

namespace cleave {

// Starts a session's leader, as Child's constructor describes. It copies no page tables, so the
// cost does not grow with the daemon.
pid_t SpawnProcess(const Program& program, std::span<const std::string> argv,
                   std::span<const std::string> variables, std::span<const int> fds,
                   const Ward& ward);

}  // namespace cleave
