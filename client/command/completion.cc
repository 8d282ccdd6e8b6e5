#include "client/command/completion.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <cstring>
#include <stdexcept>

#include "client/command/arguments.h"
#include "client/command/console.h"
#include "util/text.h"

namespace cleave::client {
namespace {

constexpr std::array<std::string_view, 3> kShells = {"bash", "zsh", "fish"};
constexpr std::array<std::string_view, 3> kScripts = {
    R"sh(_cleave() {
  local line=${COMP_LINE:0:COMP_POINT} words
  read -ra words <<<"$line"
  [[ $line == *' ' ]] && words+=('')
  mapfile -t COMPREPLY < <("$1" __complete "${words[@]:1}" 2>/dev/null)
  [[ ${COMPREPLY[0]-} == *= ]] && compopt -o nospace
  return 0
}
complete -o default -F _cleave cleave
)sh",
    R"sh(#compdef cleave
_cleave() {
  local -a found
  found=(${(f)"$(${words[1]} __complete "${(@Q)words[2,CURRENT]}" 2>/dev/null)"})
  if (( ! $#found )); then
    _files
  elif [[ $found[1] == *= ]]; then
    compadd -S '' -- $found
  else
    compadd -- $found
  fi
}
if [[ $funcstack[1] == _cleave ]]; then _cleave; else compdef _cleave cleave; fi
)sh",
    R"sh(function __cleave_complete
    set -l words (commandline -opc)
    set -l current (commandline -ct)
    set -l found ($words[1] __complete $words[2..] "$current" 2>/dev/null)
    if set -q found[1]
        printf '%s\n' $found
    else
        __fish_complete_path "$current"
    end
end
complete -c cleave -f -a '(__cleave_complete)'
)sh"};

// Where the words so far have led.
struct Position {
  const Grammar* command;
  size_t positionals = 0;
  // The name of the value that an option still needs.
  std::string awaited;
  Options connection{.reconnect_timeout = {}};
  std::string kind;

  std::string_view NextValue() const {
    if (!awaited.empty()) return awaited;
    const std::vector<std::string>& names = command->positionals;
    if (positionals >= names.size() && (names.empty() || !names.back().ends_with("..."))) return "";
    const std::string_view name = names[std::min(positionals, names.size() - 1)];
    return name.substr(0, name.find('.'));
  }

  void Pass(const std::string& word) {
    const std::string_view value = NextValue();
    const auto option = std::ranges::find(command->options, word, [](auto& o) { return o.first; });
    const auto inner = std::ranges::find(command->commands, word, &Grammar::name);
    if (!awaited.empty()) {
      if (value == "ADDR") connection.server = word;
      if (value == "ACCESS_FILE") connection.access_file = word;
      awaited.clear();
    } else if (option != command->options.end()) {
      awaited = option->second;
    } else if (inner != command->commands.end()) {
      command = &*inner;
    } else if (!word.starts_with('-')) {
      if (value == "KIND") kind = word;
      ++positionals;
    }
  }
};

std::vector<std::string> Candidates(const Position& at, std::string_view word) {
  constexpr size_t kRecentJobs = 50;
  std::vector<std::string> found;
  const std::string_view value = at.NextValue();
  if (at.awaited.empty() && word.starts_with('-')) {
    for (const auto& option : at.command->options) found.push_back(option.first);
  } else if (value.empty()) {
    for (const Grammar& command : at.command->commands) found.push_back(command.name);
  } else if (value == "SHELL") {
    found.assign(kShells.begin(), kShells.end());
  } else if (value == "SETTING=VALUE") {
    for (const std::string_view key : kPoolSettings) found.push_back(std::string(key) + '=');
  } else if (value == "STATE") {
    for (int state = 0; state <= static_cast<int>(State::kDiscarded); ++state) {
      found.emplace_back(Name(static_cast<State>(state)));
    }
  } else if (value == "POOL") {
    for (const Pool& pool : Client(at.connection).Pools()) found.push_back(pool.name);
  } else if (value == "KIND") {
    for (const Kind& kind : Client(at.connection).Kinds()) found.push_back(kind.name);
  } else if (value == "PARAM=VALUE") {
    for (const Kind& kind : Client(at.connection).Kinds()) {
      if (kind.name != at.kind) continue;
      for (const Param& param : kind.params) found.push_back(param.name + '=');
    }
  } else if (value == "ID") {
    Client(at.connection).List({}, kRecentJobs, [&](std::span<const Job> jobs) {
      for (const Job& job : jobs) found.push_back(job.id);
    });
  }
  return found;
}

}  // namespace

std::string_view CompletionScript(std::string_view shell) {
  const auto index = FindChoice(shell, kShells);
  if (!index) throw std::invalid_argument(UnknownChoice("shell", shell, kShells));
  return kScripts[*index];
}

void PrintCompletions(const Grammar& program, std::span<const std::string> words) {
  if (words.empty()) return;
  Position position{&program};
  for (const std::string& word : words.first(words.size() - 1)) position.Pass(word);
  // Bash would insert a name into the command line unquoted.
  const auto plain = [](char c) { return std::isalnum(c & 0xff) || std::strchr("-_.=", c); };
  std::string lines;
  for (const std::string& candidate : Candidates(position, words.back())) {
    if (candidate.starts_with(words.back()) && std::ranges::all_of(candidate, plain)) {
      lines += candidate + '\n';
    }
  }
  Print(lines);
}

}  // namespace cleave::client
