// CLI11 has meanings of its own for values such as {}, [a,b], [[aa]] and ++, and gives `--name=`
// the next word. A last NUL, which no real argument can have, hides all of those from it.
#pragma once

#include <span>
#include <string>
#include <vector>

namespace cleave {

// A command line without the program's name, as CLI::App::parse takes it: last word first.
std::vector<std::string> ShieldedWords(std::span<const std::string> words);

// A value or a word that CLI11 gives back, as the user wrote it.
std::string Unshielded(std::string word);

}  // namespace cleave
