// Declares commands and options, keeping CLI11, which is slow to compile, inside one file.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>

#include "client/command/completion.h"

namespace CLI {
class App;
}

namespace cleave::client {

// A handle on the program or one of its commands.
class Parser {
 public:
  // Is given each value, and may throw std::invalid_argument.
  using Setter = std::function<void(const std::string&)>;

  Parser(const char* name, const char* description, const char* footer, const char* version);

  // `chosen` is called if the command is on the command line.
  Parser AddCommand(const char* name, const char* description, const char* footer,
                    std::function<void()> chosen);

  // `name` is as in a synopsis: "KIND", "[FILE]" or "ID...".
  void AddPositional(std::string name, const char* help, const Setter& set);
  // An option may be repeated if the name of its `value` ends in "...".
  void AddOption(const char* names, std::string value, const char* help, const Setter& set);
  void AddFlag(const char* names, const char* help, bool& flag);
  // The heading, in the help, of the options that follow.
  void StartGroup(const char* heading);
  void Exclude(const char* option, const char* other);

  // False if it has printed the help or the version. Throws std::invalid_argument.
  bool Parse(std::span<const std::string> words);

  Grammar grammar() const;

 private:
  explicit Parser(std::shared_ptr<CLI::App> app) : app_(std::move(app)) {}

  std::shared_ptr<CLI::App> app_;
};

}  // namespace cleave::client
