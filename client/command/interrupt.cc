#include "client/command/interrupt.h"

#include <atomic>
#include <chrono>
#include <csignal>
#include <exception>
#include <utility>

#include "client/command/console.h"
#include "client/command/views.h"

namespace cleave::client {
namespace {

// Unparking is an atomic exchange and a system call, so a signal handler may do it.
Parker interrupt_waiter;
std::atomic<bool> interrupted{false};

}  // namespace

OnInterrupt::OnInterrupt(std::function<void()> action)
    : thread_([action = std::move(action)] {
        interrupt_waiter.Park();
        if (!interrupted) return;
        try {
          action();
        } catch (const std::exception& error) {
          Warn(error.what());
        }
        ShowProgress("");
        DieOf(SIGINT);
      }) {
  // A shell has it ignored in a command that runs in the background.
  sigaction(SIGINT, nullptr, &inherited_);
  if (inherited_.sa_handler == SIG_IGN) return;
  struct sigaction handling{};
  handling.sa_handler = [](int) {
    interrupted = true;
    interrupt_waiter.Unpark();
  };
  handling.sa_flags = SA_RESTART | SA_RESETHAND;
  sigaction(SIGINT, &handling, nullptr);
}

OnInterrupt::~OnInterrupt() {
  sigaction(SIGINT, &inherited_, nullptr);
  interrupt_waiter.Unpark();
  thread_.join();
}

void OwnJob::Committing() {
  // Ctrl-C also ends the program that feeds a pipe, and what that had written must not be submitted
  // as if it were all. Either this sees the interrupt or Cancel sees the flag.
  if (!committing_.exchange(true) && interrupted) DieOf(SIGINT);
}

void OwnJob::Accepted(const JobId& id) {
  if (accepted_.IsSet()) return;
  id_ = id;
  accepted_.Set();
}

void OwnJob::Cancel() {
  // Long enough for a commit. A submit that is still waiting for room goes with the process.
  constexpr std::chrono::seconds kReplyTime{2};
  if (!committing_ || !accepted_.Wait(DeadlineAfter(kReplyTime)) || id_.empty()) return;
  const Job job = client_.Cancel(id_);
  if (Conclude(job) == kExitSuccess) Warn(NameOf(job) + " had already succeeded");
}

}  // namespace cleave::client
