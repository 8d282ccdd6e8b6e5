#pragma once

#include <filesystem>
#include <functional>
#include <variant>
#include <vector>

#include "server/config/config.h"

namespace cleave {

// The exit status for a mistake in the arguments or the configuration, which no restart will cure.
inline constexpr int kBadConfiguration = 2;

// The command line of cleaved.
struct Flags {
  // Empty for none.
  std::filesystem::path config_file;
  // Empty for the default.
  std::filesystem::path data_dir;
  bool check = false;
  // Each puts one flag's value in the place of the file's.
  std::vector<std::function<void(Config&)>> overrides;
};

// The flags or, once help, the version or a complaint has been printed, the exit status.
std::variant<Flags, int> ParseFlags(int argc, char** argv);

}  // namespace cleave
