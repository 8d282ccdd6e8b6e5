// Which of a command's arguments is code, for the shells and interpreters that are in common use.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>

namespace cleave {

// The place of the script in `sh -c SCRIPT`, also behind a wrapper such as env or timeout.
std::optional<size_t> FindShellScript(std::span<const std::string> argv);

// The place of the code in `awk CODE`, `python3 -c CODE`, `perl -ne CODE` and the like.
std::optional<size_t> FindInlineCode(std::span<const std::string> argv);

// The file in `python3 FILE`, `sh FILE` and the like.
std::optional<std::string> FindScriptFile(std::span<const std::string> argv);

}  // namespace cleave
