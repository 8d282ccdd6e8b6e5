// A command's arguments, with placeholders for a job's input and parameters.
#pragma once

#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cleave/kind.h"
#include "server/config/kind_config.h"

namespace cleave {

// `{}` is the input and `{name}` a parameter; `{{}}` and `{{name}}` are the braces themselves. A
// value never becomes two arguments, an option, a program or part of a script.
class Arguments {
 public:
  static constexpr std::string_view kInput{};
  // In a merge command, the files that hold the chunks' outputs.
  static constexpr std::string_view kParts = "parts";

  using Names = std::set<std::string, std::less<>>;

  // Throws std::invalid_argument for a placeholder where code goes.
  Arguments(std::span<const std::string> argv, const ProcessConfig& config);

  // Of the placeholders.
  const Names& names() const { return names_; }

  // Throws BadInput for a value that cannot be passed as data.
  std::vector<std::string> Fill(const Params& params, std::string_view input,
                                std::span<const std::string> parts = {}) const;

 private:
  struct Piece {
    // Or the placeholder's name.
    std::string text;
    bool is_placeholder = false;
  };

  struct Argument {
    std::vector<Piece> pieces;
    bool after_options = false;
  };

  std::vector<Piece> Parse(std::string_view argument) const;
  void CheckNotCode(std::span<const std::string> argv);
  std::string FillOne(const Argument& argument, const Params& params, std::string_view input) const;

  decltype(ProcessConfig::params) declared_;
  std::vector<Argument> arguments_;
  Names names_;
};

}  // namespace cleave
