// A private cleaved for a row, in a folder of its own.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "cleave/base/function_ref.h"
#include "tests/bench/harness/program.h"

namespace cleave::bench {

// Returns once `start_up` stops throwing. Throws, with what `server` wrote, if it never does.
void AwaitServer(const Program& server, FunctionRef<void()> start_up);

class Daemon {
 public:
  // `config` is the text of its configuration file. Returns when it is serving.
  explicit Daemon(std::string_view config = "", const Command& more_arguments = {});

  // Runs `cleave arguments...` against it, as RunProgram does.
  std::string Cleave(const Command& arguments,
                     const std::filesystem::path& input = "/dev/null") const;

  // For client::Options::server.
  std::string address() const;
  // Holds its configuration file and its data folder, "data".
  const std::filesystem::path& folder() const { return folder_.path(); }
  pid_t pid() const { return program_.pid(); }

 private:
  TempDir folder_;
  Program program_;
};

}  // namespace cleave::bench
