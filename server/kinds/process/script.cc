#include "server/kinds/process/script.h"

#include <algorithm>
#include <array>
#include <string_view>

namespace cleave {
namespace {

constexpr auto kShells = std::to_array<std::string_view>(
    {"sh", "ash", "bash", "csh", "dash", "fish", "ksh", "mksh", "tcsh", "zsh"});
constexpr auto kAwks = std::to_array<std::string_view>({"awk", "gawk", "mawk", "nawk"});

struct Interpreter {
  std::string_view name;
  // The options that code follows.
  std::string_view code_letters;
};

constexpr auto kInterpreters = std::to_array<Interpreter>(
    {{"node", "ep"}, {"perl", "eE"}, {"php", "r"}, {"python", "c"}, {"ruby", "e"}});

// "python" for "/usr/bin/python3.11".
std::string_view Family(std::string_view program) {
  program.remove_prefix(program.rfind('/') + 1);
  return program.substr(0, program.find_last_not_of("0123456789.") + 1);
}

bool IsOneOf(std::string_view program, std::span<const std::string_view> families) {
  return std::ranges::find(families, Family(program)) != families.end();
}

const Interpreter* FindInterpreter(std::string_view program) {
  const auto* found = std::ranges::find(kInterpreters, Family(program), &Interpreter::name);
  return found == kInterpreters.end() ? nullptr : found;
}

// Such as "-c" or "-euo".
bool IsShortOptions(std::string_view argument) {
  return argument.size() > 1 && argument[0] == '-' && argument[1] != '-';
}

std::optional<size_t> ScriptOfShellAt(std::span<const std::string> argv, size_t shell) {
  bool has_script = false;
  for (size_t i = shell + 1; i < argv.size(); ++i) {
    const std::string_view argument = argv[i];
    if (!argument.starts_with('-') && !argument.starts_with('+')) {
      return has_script ? std::optional(i) : std::nullopt;
    }
    if (argument.starts_with("--")) continue;
    has_script |= argument.find('c') != std::string_view::npos;
    // As in "-o pipefail".
    if (argument.find_first_of("oO") != std::string_view::npos) ++i;
  }
  return std::nullopt;
}

std::optional<size_t> AwkCode(std::span<const std::string> argv) {
  for (size_t i = 1; i < argv.size(); ++i) {
    if (!argv[i].starts_with('-')) return i;
    if (argv[i].starts_with("-f")) break;
    if (argv[i] == "-F" || argv[i] == "-v" || argv[i] == "-W") ++i;
  }
  return std::nullopt;
}

}  // namespace

std::optional<size_t> FindShellScript(std::span<const std::string> argv) {
  for (size_t i = 0; i < argv.size(); ++i) {
    if (!IsOneOf(argv[i], kShells)) continue;
    if (const auto script = ScriptOfShellAt(argv, i)) return script;
  }
  return std::nullopt;
}

std::optional<size_t> FindInlineCode(std::span<const std::string> argv) {
  if (IsOneOf(argv[0], kAwks)) return AwkCode(argv);
  const Interpreter* interpreter = FindInterpreter(argv[0]);
  for (size_t i = 1; interpreter != nullptr && i + 1 < argv.size(); ++i) {
    if (!IsShortOptions(argv[i])) break;
    // As in "perl -Mlocale", where the last letter is no option.
    if (argv[i][1] == 'M') continue;
    if (interpreter->code_letters.find(argv[i].back()) != std::string_view::npos) return i + 1;
  }
  return std::nullopt;
}

std::optional<std::string> FindScriptFile(std::span<const std::string> argv) {
  if (argv.size() < 2 || (!IsOneOf(argv[0], kShells) && !FindInterpreter(argv[0]))) {
    return std::nullopt;
  }
  const std::string& file = argv[1];
  const bool plain =
      !file.starts_with('-') && !file.starts_with('+') && file.find('{') == std::string::npos;
  return plain ? std::optional(file) : std::nullopt;
}

}  // namespace cleave
