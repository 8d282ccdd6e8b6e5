#include "util/data_dir.h"

#include <cstdlib>
#include <stdexcept>

namespace cleave {

std::filesystem::path DefaultDataDir() {
  const auto variable = [](const char* name) {
    const char* const value = std::getenv(name);
    return std::filesystem::path(value == nullptr ? "" : value);
  };
  // The XDG specification says to ignore a relative path.
  if (const auto state = variable("XDG_STATE_HOME"); state.is_absolute()) return state / "cleave";
  if (const auto home = variable("HOME"); !home.empty()) return home / ".local/state/cleave";
  throw std::runtime_error("there is no default data folder: HOME and XDG_STATE_HOME are unset");
}

}  // namespace cleave
