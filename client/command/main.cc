#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <clocale>
#include <csignal>
#include <cstdlib>
#include <exception>
#include <string>
#include <vector>

#include <fmt/format.h>

#include "client/command/command_line.h"
#include "client/command/console.h"
#include "util/grpc_tuning.h"
#include "util/units.h"

namespace cleave::client {
namespace {

void PrepareProcess() {
  // A socket must not take the place of a standard stream that was closed.
  for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; ++fd) {
    if (fcntl(fd, F_GETFD) < 0) open("/dev/null", O_RDONLY);
  }
  std::signal(SIGPIPE, SIG_IGN);
  std::setlocale(LC_CTYPE, "C.UTF-8");
  // gRPC would log what the errors here already say.
  setenv("GRPC_VERBOSITY", "NONE", /*replace=*/0);
  TuneGrpc();
}

ExitStatus Execute(const std::vector<std::string>& words) {
  Arguments arguments;
  Command* const command = ParseCommandLine(words, arguments);
  if (command == nullptr) return kExitSuccess;
  Options& options = arguments.connection;
  options.max_in_flight = arguments.concurrency;
  options.on_outage = [patience = FormatDuration(options.reconnect_timeout)] {
    // Calls that are under way together all notice the same outage.
    static std::atomic<Deadline> noticed;
    const Deadline now = Clock::now();
    if (now - noticed.exchange(now) < std::chrono::milliseconds(100)) return;
    Warn(fmt::format("the server is unavailable; trying again for up to {}", patience));
  };
  // Never destroyed: shutting gRPC down takes longer than a small job does.
  static Client& client = *new Client(options);
  return command(client, arguments);
}

ExitStatus Fail(std::string_view message, ExitStatus status) {
  Warn(message);
  return status;
}

ExitStatus Main(const std::vector<std::string>& words) {
  PrepareProcess();
  try {
    return Execute(words);
  } catch (const OutputClosed&) {
    DieOf(SIGPIPE);
  } catch (const Overloaded& error) {
    return Fail(error.what(), kExitOverloaded);
  } catch (const Unavailable& error) {
    return Fail(error.what(), kExitNoServer);
  } catch (const NotAllowed& error) {
    return Fail(error.what(), kExitNoServer);
  } catch (const Error& error) {
    return Fail(error.what(), error.reason() == "DATA_LOSS" ? kExitJobFailed : kExitBadUsage);
  } catch (const std::exception& error) {
    return Fail(error.what(), kExitBadUsage);
  }
}

}  // namespace
}  // namespace cleave::client

int main(int argc, char** argv) {
  // Nothing is buffered, and gRPC's threads are still running.
  std::_Exit(cleave::client::Main({argv + 1, argv + argc}));
}
