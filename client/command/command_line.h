// The command's words, options and help.
#pragma once

#include <span>
#include <string>

#include "client/command/arguments.h"
#include "client/command/commands.h"

namespace cleave::client {

// Fills in `arguments` and returns the command to run, or null if it has done all that was asked,
// such as printing help. `words` lacks the program's name. Throws std::invalid_argument.
Command* ParseCommandLine(std::span<const std::string> words, Arguments& arguments);

}  // namespace cleave::client
