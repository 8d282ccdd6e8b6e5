// Running a program once, from its input to its exit.
#pragma once

#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "cleave/kind.h"
#include "server/kinds/process/arguments.h"
#include "server/kinds/process/pipes.h"
#include "server/kinds/process/program.h"

namespace cleave {

struct CommandRun {
  std::span<const std::string> argv;
  // Fed to standard input, and reported as progress.
  std::string_view input;
  // Is standard input when there is no `input`.
  int input_file = DevNull();
  ByteSink output;
  std::stop_token stop;
};

// Never changes, so any number of threads may run it.
class Command {
 public:
  // Throws std::invalid_argument as Program and Arguments do.
  Command(const ProcessConfig& config, std::span<const std::string> argv, std::vector<int> ok_exit);

  const Arguments& arguments() const { return arguments_; }

  // Standard error goes to the work's log. Throws if the program fails or is stopped.
  void Run(Work& work, const CommandRun& run) const;

 private:
  Arguments arguments_;
  Program program_;
  std::vector<int> ok_exit_;
};

}  // namespace cleave
