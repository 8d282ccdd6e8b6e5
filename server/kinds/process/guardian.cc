#include "server/kinds/process/guardian.h"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <set>
#include <span>
#include <stdexcept>

#include <fmt/format.h>

#include "server/kinds/process/blocked_signals.h"
#include "server/kinds/process/pipes.h"

namespace cleave {
namespace {

using Mark = ProcessTree::Mark;

constexpr size_t kMostWards = size_t{1} << 16;

// Shared with the guardian. Each slot is 0 or a child's mark, which is kUnmarked until the child
// has set it, and stays so if the child is killed first.
std::span<std::atomic<Mark>> WardTable() {
  static void* const kMemory = [] {
    void* memory = mmap(nullptr, kMostWards * sizeof(Mark), PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) ThrowErrno("cannot map the table of child processes");
    return memory;
  }();
  return {static_cast<std::atomic<Mark>*>(kMemory), kMostWards};
}

// Nothing is ever written to `lifeline`: it ends when the daemon does. A child that is starting
// holds it open too, until after it has entered the table.
[[noreturn]] void Guard(int lifeline) {
  // Out of the way of signals that are meant for the daemon's group or name.
  setsid();
  prctl(PR_SET_NAME, "cleave-guardian");
  dup2(lifeline, STDIN_FILENO);
  close_range(STDOUT_FILENO, ~0U, 0);

  char nothing = 0;
  TEMP_FAILURE_RETRY(read(STDIN_FILENO, &nothing, 1));

  std::set<Mark> marks;
  for (const Mark mark : WardTable()) {
    if (mark != 0) marks.insert(mark);
  }
  if (!marks.empty()) ProcessTree(std::move(marks)).Kill();
  _exit(0);
}

[[noreturn]] void ActAsInit(pid_t daemon, const sigset_t& signals) {
  prctl(PR_SET_NAME, "cleave-init");
  while (true) {
    siginfo_t info;
    const int signal = sigwaitinfo(&signals, &info);
    // The kernel sends a terminal's Ctrl-C to the daemon as well, and a second would hurry it.
    const bool from_keyboard = signal == SIGINT && info.si_code == SI_KERNEL;
    if (signal > 0 && signal != SIGCHLD && !from_keyboard) kill(daemon, signal);

    int status = 0;
    for (pid_t ended = 0; (ended = waitpid(-1, &status, WNOHANG)) > 0;) {
      if (ended == daemon) _exit(WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
    }
  }
}

}  // namespace

void StartGuardian() {
  // If whoever started us ignores it, the kernel throws children's exit statuses away.
  std::signal(SIGCHLD, SIG_DFL);
  WardTable();
  static const Pipe kLifeline = MakePipe();
  const bool is_init = getpid() == 1;

  const BlockedSignals blocked;
  const pid_t child = fork();
  if (child < 0) ThrowErrno("cannot start the guardian of child processes");
  if (is_init && child > 0) ActAsInit(child, BlockedSignals::All());
  if (!is_init && child == 0) Guard(kLifeline.read.get());
}

Ward::Ward() {
  for (std::atomic<Mark>& slot : WardTable()) {
    Mark vacant = 0;
    if (slot.load(std::memory_order_relaxed) == 0 &&
        slot.compare_exchange_strong(vacant, ProcessTree::kUnmarked)) {
      slot_ = &slot;
      return;
    }
  }
  throw std::runtime_error(fmt::format("already running {} processes, the limit", kMostWards));
}

}  // namespace cleave
