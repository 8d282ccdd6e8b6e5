#include "tests/bench/harness/daemon.h"

#include <chrono>
#include <fstream>
#include <stdexcept>
#include <thread>

#include <fmt/core.h>

#include "cleave/base/time.h"

namespace cleave::bench {
namespace {

Command DaemonCommand(const std::filesystem::path& folder, std::string_view config,
                      const Command& more_arguments) {
  std::ofstream(folder / "cleave.yaml") << config;
  Command command = {BinDir() / "cleaved", "--config",         folder / "cleave.yaml", "--data-dir",
                     folder / "data",      "--metrics-listen", "127.0.0.1:0"};
  command.insert(command.end(), more_arguments.begin(), more_arguments.end());
  return command;
}

}  // namespace

void AwaitServer(const Program& server, FunctionRef<void()> start_up) {
  const Deadline deadline = DeadlineAfter(std::chrono::seconds(15));
  while (true) {
    try {
      return start_up();
    } catch (const std::exception& error) {
      if (Clock::now() > deadline) {
        throw std::runtime_error(fmt::format("{}\n{}", error.what(), server.errors()));
      }
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
  }
}

Daemon::Daemon(std::string_view config, const Command& more_arguments)
    : program_(DaemonCommand(folder(), config, more_arguments)) {
  AwaitServer(program_, [this] { Cleave({"health"}); });
}

std::string Daemon::Cleave(const Command& arguments, const std::filesystem::path& input) const {
  Command command = {BinDir() / "cleave", "--server", address()};
  command.insert(command.end(), arguments.begin(), arguments.end());
  return RunProgram(command, input);
}

std::string Daemon::address() const { return "unix:" + (folder() / "data/cleave.sock").string(); }

}  // namespace cleave::bench
