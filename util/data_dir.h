#pragma once

#include <filesystem>

namespace cleave {

// Where the daemon keeps its data, and clients look for it, unless told otherwise:
// $XDG_STATE_HOME/cleave or ~/.local/state/cleave. Throws std::runtime_error without either.
std::filesystem::path DefaultDataDir();

}  // namespace cleave
