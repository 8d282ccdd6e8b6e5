#include "server/kinds/process/arguments.h"

#include <algorithm>
#include <optional>
#include <stdexcept>

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include "server/kinds/process/script.h"
#include "util/text.h"

namespace cleave {
namespace {

// Linux's limit, less the NUL at the end.
constexpr size_t kLongestArgument = (size_t{128} << 10) - 1;

// The name in the placeholder that `text` starts with.
std::optional<std::string_view> LeadingPlaceholder(std::string_view text) {
  if (!text.starts_with('{')) return std::nullopt;
  size_t end = 1;
  const auto in_name = [&](char c) {
    return absl::ascii_isalpha(c) || c == '_' || (end > 1 && (absl::ascii_isdigit(c) || c == '-'));
  };
  while (end < text.size() && in_name(text[end])) ++end;
  if (!text.substr(end).starts_with('}')) return std::nullopt;
  return text.substr(1, end - 1);
}

[[noreturn]] void RefuseValue(std::string_view name, std::string_view value, std::string_view why) {
  const std::string what = name.empty() ? "the input" : fmt::format("parameter {}:", name);
  throw BadInput(fmt::format("{} {} {}", what, Quote(value), why));
}

}  // namespace

Arguments::Arguments(std::span<const std::string> argv, const ProcessConfig& config)
    : declared_(config.params) {
  if (argv.empty() || argv[0].empty()) {
    throw std::invalid_argument("the list of arguments must start with a program");
  }
  bool after_options = false;
  for (const std::string& argument : argv) {
    arguments_.push_back({Parse(argument), after_options});
    after_options |= argument == "--";
  }
  CheckNotCode(argv);
  for (const auto& [pieces, unused] : arguments_) {
    for (const Piece& piece : pieces) {
      if (!piece.is_placeholder) continue;
      if (piece.text == kParts && pieces.size() > 1) {
        throw std::invalid_argument(
            "{parts} stands for many files, so it must be a whole argument");
      }
      names_.insert(piece.text);
    }
  }
}

std::vector<Arguments::Piece> Arguments::Parse(std::string_view argument) const {
  std::vector<Piece> pieces;
  const auto take_literal = [&](std::string_view text, size_t length) {
    if (pieces.empty() || pieces.back().is_placeholder) pieces.emplace_back();
    pieces.back().text += text;
    argument.remove_prefix(length);
  };
  while (!argument.empty()) {
    const auto inner = LeadingPlaceholder(argument.substr(1));
    const size_t inner_length = inner ? inner->size() + 2 : 0;
    if (const auto name = LeadingPlaceholder(argument)) {
      pieces.push_back({std::string(*name), true});
      argument.remove_prefix(name->size() + 2);
    } else if (inner && argument[0] == '{' && argument.substr(inner_length + 1).starts_with('}')) {
      take_literal(argument.substr(1, inner_length), inner_length + 2);
    } else if (inner && argument[0] == '$' && !inner->empty() &&
               !declared_.contains(std::string(*inner))) {
      // A shell's ${variable}.
      take_literal(argument.substr(0, inner_length + 1), inner_length + 1);
    } else {
      take_literal(argument.substr(0, 1), 1);
    }
  }
  return pieces;
}

void Arguments::CheckNotCode(std::span<const std::string> argv) {
  if (std::ranges::any_of(arguments_[0].pieces, &Piece::is_placeholder)) {
    throw std::invalid_argument(
        fmt::format("the program {} holds a placeholder, which would let a client choose what runs",
                    Quote(argv[0])));
  }
  if (const auto script = FindShellScript(argv)) {
    for (const auto& [name, is_placeholder] : arguments_[*script].pieces) {
      if (!is_placeholder) continue;
      throw std::invalid_argument(fmt::format(
          "{0} is inside a shell's -c script, where a client's value would run as code; pass it "
          "as an argument: [sh, -c, 'program \"$1\"', sh, \"{0}\"] (for the braces themselves, "
          "write {{{0}}})",
          "{" + name + "}"));
    }
  }
  // Braces are everywhere in awk, Perl and Python, so such code is passed on as it is written.
  if (const auto code = FindInlineCode(argv)) {
    for (const auto& [name, is_placeholder] : arguments_[*code].pieces) {
      if (!is_placeholder || !declared_.contains(name)) continue;
      throw std::invalid_argument(fmt::format(
          "{{{}}} is inside the code given to {}, where a client's value would run; pass it as an "
          "argument of its own",
          name, Quote(argv[0])));
    }
    arguments_[*code].pieces = {{argv[*code]}};
  }
}

std::vector<std::string> Arguments::Fill(const Params& params, std::string_view input,
                                         std::span<const std::string> parts) const {
  std::vector<std::string> argv;
  for (const Argument& argument : arguments_) {
    const std::vector<Piece>& pieces = argument.pieces;
    if (!pieces.empty() && pieces[0].is_placeholder && pieces[0].text == kParts) {
      argv.insert(argv.end(), parts.begin(), parts.end());
    } else {
      argv.push_back(FillOne(argument, params, input));
    }
  }
  return argv;
}

std::string Arguments::FillOne(const Argument& argument, const Params& params,
                               std::string_view input) const {
  std::string filled;
  // The name and value that decide how the argument starts, which an empty value does too.
  std::optional<std::pair<std::string_view, std::string_view>> opener;
  for (const auto& [text, is_placeholder] : argument.pieces) {
    if (!is_placeholder) {
      filled += text;
      continue;
    }
    const auto given = params.find(text);
    if (text != kInput && given == params.end()) {
      // The operator wrote the default, and may mean it as an option.
      filled += declared_.at(text).value();
      continue;
    }
    const std::string_view value = text == kInput ? input : given->second;
    if (filled.size() + value.size() > kLongestArgument) {
      RefuseValue(text, value, "is too long for a command's argument, which holds under 128 KiB");
    }
    if (value.find('\0') != std::string_view::npos) {
      RefuseValue(text, value, "holds NUL, which no argument can (is a list missing -0?)");
    }
    // A blank line must not turn "cache/{}" into the whole folder.
    if (text == kInput && value.empty() && argument.pieces.size() > 1) {
      RefuseValue(text, value, "is empty, but the command builds an argument around it");
    }
    if (filled.empty()) opener = {text, value};
    filled += value;
  }
  if (opener && filled.starts_with('-') && !argument.after_options) {
    RefuseValue(
        opener->first, opener->second,
        "starts an argument with \"-\", so the program would take it for an option; write a "
        "file as ./NAME, or put -- before the placeholder in the kind's command");
  }
  return filled;
}

}  // namespace cleave
