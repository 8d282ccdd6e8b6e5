// Finds kinds in shared libraries that were built against cleave/plugin.h.
#pragma once

#include <filesystem>
#include <memory>
#include <string_view>

#include "cleave/kind.h"

namespace cleave {

// A new object of the kind that `library` registers as `name`, or of its only kind. The library
// stays loaded for good. Throws std::invalid_argument if it is not a plugin for this version.
std::shared_ptr<Kind> LoadPluginKind(const std::filesystem::path& library, std::string_view name);

}  // namespace cleave
