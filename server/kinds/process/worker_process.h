// One worker, and the conversation with it.
#pragma once

#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "cleave/kind.h"
#include "server/kinds/process/child.h"
#include "server/kinds/process/protocol.h"

namespace cleave {

// What all the workers of a kind share.
struct WorkerProgram {
  // Throws std::invalid_argument.
  explicit WorkerProgram(const WorkerConfig& worker);

  WorkerConfig config;
  std::vector<std::string> argv;
  Program program;
};

struct WorkerTask {
  Work* work = nullptr;
  std::string_view input;
  // To merge; null to run the input.
  const std::vector<std::string>* outputs = nullptr;
};

using ReplyHandler = FunctionRef<void(const WorkerReply&)>;

// For one thread at a time. Destroying it kills the process.
class WorkerProcess {
 public:
  explicit WorkerProcess(const WorkerProgram& program);

  // Sends tasks of one job without waiting between them, and passes on each reply in order. If it
  // throws, the first task without a reply is to blame, and the worker is of no more use.
  void Exchange(std::span<const WorkerTask> tasks, const std::stop_token& stop,
                ReplyHandler on_reply);

  // Whether it is alive and has said nothing since its last reply.
  bool IsSound();

  // Tells it that there are no more tasks.
  void Dismiss() { requests_.Close(); }
  void AwaitExit(Deadline deadline);

 private:
  Requests Encode(std::span<const WorkerTask> tasks);
  void RenewCpuLimit();
  [[noreturn]] void ExplainSilence(Work& work);

  const WorkerProgram& program_;
  Feed requests_;
  Drain replies_;
  ChildLog log_;
  Child child_;
  ReplyReader reader_;
  // The last `job` message that it was sent.
  std::string job_;
};

}  // namespace cleave
