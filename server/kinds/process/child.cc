#include "server/kinds/process/child.h"

#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <system_error>

#include <fmt/format.h>

#include "server/kinds/process/process_tree.h"
#include "server/kinds/process/spawn.h"
#include "util/text.h"
#include "util/units.h"

namespace cleave {
namespace {

constexpr size_t kTailSize = 500;
// No event says that the last of a tree has gone, so it is looked for this often.
constexpr std::chrono::milliseconds kTreePollInterval(20);

}  // namespace

void ChildLog::Handle(const pollfd& event, Work& work) {
  pipe_.Handle(event, [&](std::string_view text) { Append(text, work); });
}

void ChildLog::Flush(Work& work) {
  pipe_.Flush([&](std::string_view text) { Append(text, work); });
}

void ChildLog::Append(std::string_view text, Work& work) {
  work.Log(text);
  // One byte more than is shown tells Explain that the start is missing.
  const auto excess = [](size_t size) { return size - std::min(size, kTailSize + 1); };
  tail_ += text.substr(excess(text.size()));
  tail_.erase(0, excess(tail_.size()));
}

std::string ChildLog::Explain(std::string_view failure) const {
  std::string_view tail = tail_;
  tail = tail.substr(0, tail.find_last_not_of(" \r\n") + 1);
  if (tail.empty()) return std::string(failure);
  tail.remove_prefix(tail.find_first_not_of(" \r\n"));
  return fmt::format("{}: {}{}", failure, tail_.size() > kTailSize ? "..." : "", Printable(tail));
}

Child::Child(const Program& program, std::span<const std::string> argv,
             std::initializer_list<std::string> variables, std::initializer_list<int> fds)
    : program_(program),
      pid_(SpawnProcess(program, argv, variables, fds, *ward_)),
      exited_(static_cast<int>(syscall(SYS_pidfd_open, pid_, 0))) {
  if (exited_) return;
  const int error = errno;
  Reap();
  throw std::system_error(error, std::generic_category(), "cannot watch " + program.name);
}

Child::~Child() {
  if (!ward_) return;
  ProcessTree({ward_->mark()}).Kill();
  Reap();
}

void Child::Terminate(ChildLog& log, Work& work) {
  const Deadline deadline = DeadlineAfter(program_.config.kill_after);
  // Keeps the log moving, so that a handler of TERM is heard and does not block.
  const auto wait = [&](pollfd event, Deadline until) {
    while (event.revents == 0 && Clock::now() < until) {
      std::array events = {event, log.pipe().Event()};
      Poll(events, until);
      log.Handle(events[1], work);
      event = events[0];
    }
  };

  ProcessTree tree({ward_->mark()});
  tree.Signal(SIGTERM);
  wait(Event(), deadline);
  while (Clock::now() < deadline && tree.Signal(0)) {
    wait({.fd = -1}, DeadlineAfter(kTreePollInterval));
  }
  tree.Kill();
  log.Flush(work);
}

std::optional<int> Child::Reap() {
  // Until the leader is reaped its number is ours, so neither this nor the guardian can hit a
  // stranger.
  killpg(pid_, SIGKILL);
  ward_.reset();
  TEMP_FAILURE_RETRY(waitpid(pid_, &status_, 0));
  return WIFEXITED(status_) ? std::optional(WEXITSTATUS(status_)) : std::nullopt;
}

std::string Child::DescribeEnd() const {
  const ProcessConfig& config = program_.config;
  std::string text = program_.name;
  if (WIFEXITED(status_)) {
    text += fmt::format(" exited with code {}", WEXITSTATUS(status_));
  } else {
    const int signal = WTERMSIG(status_);
    text += fmt::format(" was killed by signal {}", signal);
    if (const char* name = sigabbrev_np(signal)) text += fmt::format(" (SIG{})", name);
    if (signal == SIGXCPU) return text + " at its cpu_limit";
  }
  // A refused allocation looks different in every language.
  if (config.memory_limit) {
    text += fmt::format(" (its memory_limit is {})", FormatSize(*config.memory_limit));
  }
  return text;
}

}  // namespace cleave
