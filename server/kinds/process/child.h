// One running program, with everything that it starts.
#pragma once

#include <sys/types.h>

#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "cleave/kind.h"
#include "server/kinds/process/guardian.h"
#include "server/kinds/process/pipes.h"
#include "server/kinds/process/program.h"

namespace cleave {

// Passes what a child prints to a job's log, and keeps the end of it to explain a failure.
class ChildLog {
 public:
  Drain& pipe() { return pipe_; }

  void Handle(const pollfd& event, Work& work);
  void Flush(Work& work);
  void ForgetTail() { tail_.clear(); }

  // `failure`, followed by the end of the log.
  std::string Explain(std::string_view failure) const;

 private:
  void Append(std::string_view text, Work& work);

  Drain pipe_;
  std::string tail_;
};

// For one thread at a time. Destroying it kills the tree, unless it has been reaped.
class Child {
 public:
  // The child's descriptors 0, 1, 2... are `fds`, and it has no others. `variables` add to the
  // program's environment. If it cannot start, it says why on descriptor 2 and exits with 127.
  Child(const Program& program, std::span<const std::string> argv,
        std::initializer_list<std::string> variables, std::initializer_list<int> fds);
  ~Child();

  pid_t pid() const { return pid_; }
  // Comes when the first process has exited.
  pollfd Event() const { return {.fd = exited_.get(), .events = POLLIN}; }

  // Sends the tree TERM, and KILL to what is left after the program's kill_after.
  void Terminate(ChildLog& log, Work& work);

  // Kills what is left in the process group. Returns the exit code, or nothing after a signal.
  std::optional<int> Reap();
  // Once reaped. Such as: "grep" exited with code 2
  std::string DescribeEnd() const;

 private:
  const Program& program_;
  std::optional<Ward> ward_{std::in_place};
  pid_t pid_;
  Fd exited_;
  int status_ = 0;
};

}  // namespace cleave
