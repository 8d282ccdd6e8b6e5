// Shell completion. Each shell's script only passes the words typed so far back to the program, so
// the logic exists once and can offer what the server has.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace cleave::client {

// What may follow a command. Values are named as in the help: KIND, POOL, ID, FILE and so on.
struct Grammar {
  std::string name;
  // Each option's spelling, and the name of its value unless it is a flag.
  std::vector<std::pair<std::string, std::string>> options;
  // The last repeats if it ends in "...".
  std::vector<std::string> positionals;
  std::vector<Grammar> commands;
};

// The word that the scripts put before those that were typed.
inline constexpr std::string_view kCompleteWord = "__complete";

// Throws std::invalid_argument for an unknown shell.
std::string_view CompletionScript(std::string_view shell);

// Prints, a line each, what the last of `words` might become. With none, the shell offers files.
void PrintCompletions(const Grammar& program, std::span<const std::string> words);

}  // namespace cleave::client
