#include "client/command/console.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <mutex>
#include <string>
#include <system_error>
#include <utility>

#include <fmt/format.h>

#include "client/command/table.h"
#include "util/file.h"
#include "util/text.h"

namespace cleave::client {
namespace {

struct Screen {
  std::mutex mutex;
  bool has_progress = false;
  // Output has left the cursor inside a line, which progress would overwrite.
  bool inside_line = false;
} screen;

void ToStandardError(std::string_view bytes) { std::fwrite(bytes.data(), 1, bytes.size(), stderr); }

void EraseProgress() {
  if (std::exchange(screen.has_progress, false)) ToStandardError("\r\x1b[K");
}

}  // namespace

void Print(std::string_view bytes) {
  if (bytes.empty()) return;
  static const bool kToTerminal = isatty(STDOUT_FILENO) != 0;
  // A full pipe must not hold up messages on standard error.
  std::unique_lock lock(screen.mutex, std::defer_lock);
  if (kToTerminal) {
    lock.lock();
    EraseProgress();
    screen.inside_line = !bytes.ends_with('\n');
  }
  try {
    WriteAll(STDOUT_FILENO, bytes, "cannot write the output");
  } catch (const std::system_error& error) {
    if (error.code() == std::errc::broken_pipe) throw OutputClosed();
    throw;
  }
}

void Warn(std::string_view message) {
  const std::lock_guard lock(screen.mutex);
  EraseProgress();
  ToStandardError(fmt::format("cleave: {}\n", Printable(message)));
}

void ShowProgress(std::string_view line) {
  const std::lock_guard lock(screen.mutex);
  const bool foreground = tcgetpgrp(STDERR_FILENO) == getpgrp() || tcgetpgrp(STDERR_FILENO) < 0;
  if (line.empty() || screen.inside_line || !foreground) return EraseProgress();
  screen.has_progress = true;
  const size_t columns = SizeOfTerminal(STDERR_FILENO).columns - 1;
  ToStandardError(fmt::format("\r{}\x1b[K", Clip(Printable(line), columns)));
}

TerminalSize SizeOfTerminal(int fd) {
  winsize size{};
  if (ioctl(fd, TIOCGWINSZ, &size) != 0 || size.ws_col == 0 || size.ws_row == 0) return {80, 24};
  return {size.ws_col, size.ws_row};
}

void DieOf(int signal) {
  std::signal(signal, SIG_DFL);
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, signal);
  pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
  std::raise(signal);
  // The first process of a container is immune.
  _exit(128 + signal);
}

}  // namespace cleave::client
