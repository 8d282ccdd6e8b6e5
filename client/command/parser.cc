#include "client/command/parser.h"

#include <algorithm>
#include <iterator>
#include <stdexcept>
#include <string_view>
#include <utility>
#include <vector>

// Each of these expects the others.
// clang-format off
#include <CLI/App.hpp>
#include <CLI/Formatter.hpp>
#include <CLI/Config.hpp>
#include <CLI/Version.hpp>
// clang-format on

#include "client/command/console.h"
#include "util/shielded_words.h"
#include "util/text.h"

namespace cleave::client {
namespace {

constexpr std::string_view kRepeats = "...";

// Leaves out CLI11's notes on types and counts: the names of values say as much.
class HelpFormatter : public CLI::Formatter {
 public:
  HelpFormatter() {
    column_width(30);
    label("SUBCOMMAND", "COMMAND");
    label("Positionals", "Arguments");
#if CLI11_VERSION_MAJOR > 2 || CLI11_VERSION_MINOR >= 7
    label("POSITIONALS", "Arguments");
    enable_footer_formatting(false);
#endif
  }

  std::string make_option_opts(const CLI::Option* option) const override {
    return option->nonpositional() && option->get_items_expected_max() > 0
               ? " " + option->get_type_name()
               : "";
  }
};

CLI::Option* AddValue(CLI::App& app, const std::string& names, std::string value, const char* help,
                      const Parser::Setter& set) {
  const bool repeats = value.ends_with(kRepeats);
  if (repeats) value.resize(value.size() - kRepeats.size());
  const std::string name = names.empty() ? value : names.substr(names.find(',') + 1);
  const auto take = [=](const CLI::results_t& values) {
    try {
      if (values.size() > 1 && !repeats) throw std::invalid_argument("give it only once");
      for (const std::string& text : values) set(Unshielded(text));
    } catch (const std::exception& error) {
      throw std::invalid_argument(name + ": " + error.what());
    }
    return true;
  };
  // A name for a positional may not have '='.
  CLI::Option* const option =
      app.add_option(names.empty() ? value.substr(0, value.find('=')) : names, take, help);
  option->type_name(value)->take_all();
  if (repeats && names.empty()) option->expected(1, -1)->allow_extra_args();
  if (repeats && !names.empty()) option->description(help + std::string("; may be repeated"));
  return option;
}

Grammar GrammarOf(const CLI::App& app) {
  Grammar grammar{app.get_name()};
  for (const CLI::Option* option : app.get_options()) {
    const std::string value = option->get_items_expected_max() > 0 ? option->get_type_name() : "";
    if (!option->nonpositional()) {
      grammar.positionals.push_back(option->get_expected_max() > 1 ? value + "..." : value);
    }
    for (const auto& name : option->get_snames()) grammar.options.emplace_back("-" + name, value);
    for (const auto& name : option->get_lnames()) grammar.options.emplace_back("--" + name, value);
  }
  for (const CLI::App* command : app.get_subcommands({})) {
    grammar.commands.push_back(GrammarOf(*command));
  }
  return grammar;
}

bool TakesValue(const Grammar& grammar, std::string_view name) {
  const auto is_it = [&](const auto& option) {
    return option.first == name && !option.second.empty();
  };
  return std::ranges::any_of(grammar.options, is_it) ||
         std::ranges::any_of(grammar.commands,
                             [&](const Grammar& command) { return TakesValue(command, name); });
}

// CLI11 reports a misspelt command as a missing one, and offers no choices.
std::string Explain(const CLI::ParseError& error, const CLI::App& program) {
  // The first command that has words left over, or else the last.
  const CLI::App* app = &program;
  std::string path = app->get_name();
  while (app->remaining().empty() && !app->get_subcommands().empty()) {
    app = app->get_subcommands().front();
    path += " " + app->get_name();
  }
  const Grammar grammar = GrammarOf(*app);
  const std::string help = "; see " + path + " --help";
  std::vector<std::string> unused;
  std::ranges::transform(app->remaining(), std::back_inserter(unused), Unshielded);
  std::vector<std::string_view> choices;
  if (!unused.empty() && unused[0] == "--") {
    unused.erase(unused.begin());
  } else if (!unused.empty() && unused[0].starts_with('-')) {
    if (TakesValue(grammar, unused[0])) return "put " + unused[0] + " after the command" + help;
    for (const auto& option : grammar.options) choices.push_back(option.first);
    return UnknownChoice("option", unused[0], choices) + help;
  }
  if (grammar.commands.empty()) {
    return (unused.empty() ? error.what() : "unexpected argument " + Quote(unused[0])) + help;
  }
  if (unused.empty()) return "give a command" + help;
  for (const Grammar& command : grammar.commands) choices.push_back(command.name);
  return UnknownChoice("command", unused[0], choices);
}

}  // namespace

Parser::Parser(const char* name, const char* description, const char* footer, const char* version)
    : app_(std::make_shared<CLI::App>(description, name)) {
  app_->formatter(std::make_shared<HelpFormatter>());
  app_->footer(footer);
  app_->group("Commands");
  app_->option_defaults()->group("Options");
  app_->set_help_flag("-h,--help", "Show this help");
  app_->set_version_flag("--version", version)->description("Show the version");
}

Parser Parser::AddCommand(const char* name, const char* description, const char* footer,
                          std::function<void()> chosen) {
  app_->require_subcommand(1);
  CLI::App* const command = app_->add_subcommand(name, description);
  command->footer(footer)->callback(std::move(chosen))->require_subcommand(0, 0);
  command->option_defaults()->group("Options");
  command->get_help_ptr()->group("Options");
  return Parser({app_, command});
}

void Parser::AddPositional(std::string name, const char* help, const Setter& set) {
  const bool optional = name.starts_with('[');
  if (optional) name = name.substr(1, name.size() - 2);
  AddValue(*app_, "", name, help, set)->required(!optional);
}

void Parser::AddOption(const char* names, std::string value, const char* help, const Setter& set) {
  AddValue(*app_, names, std::move(value), help, set);
}

void Parser::AddFlag(const char* names, const char* help, bool& flag) {
  app_->add_flag_callback(names, [&flag] { flag = true; }, help)->transform(Unshielded);
}

void Parser::StartGroup(const char* heading) { app_->option_defaults()->group(heading); }

void Parser::Exclude(const char* option, const char* other) {
  app_->get_option(option)->excludes(app_->get_option(other));
}

bool Parser::Parse(std::span<const std::string> words) {
  try {
    std::vector<std::string> stack = ShieldedWords(words);
    if (!stack.empty() && stack.back() == "help") {
      stack.pop_back();
      stack.insert(stack.begin(), "--help");
    }
    app_->parse(std::move(stack));
    return true;
  } catch (const CLI::CallForHelp&) {
    Print(app_->help());
  } catch (const CLI::CallForVersion& version) {
    Print(version.what() + std::string("\n"));
  } catch (const CLI::ParseError& error) {
    throw std::invalid_argument(Explain(error, *app_));
  }
  return false;
}

Grammar Parser::grammar() const { return GrammarOf(*app_); }

}  // namespace cleave::client
