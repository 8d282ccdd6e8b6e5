// A program that the configuration names, found and checked before any job needs it.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "server/config/kind_config.h"

namespace cleave {

struct Program {
  // `argv`, which Arguments has accepted, stands in for the one in `process`. Throws
  // std::invalid_argument for what could never start.
  Program(ProcessConfig process, std::span<const std::string> argv);

  ProcessConfig config;
  // As the configuration spells it, quoted for messages.
  std::string name;
  std::string path;
  // NAME=VALUE: a standard PATH and what the kind declares, but nothing of the daemon's.
  std::vector<std::string> environment;
};

}  // namespace cleave
