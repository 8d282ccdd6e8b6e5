#include "server/kinds/process/worker_process.h"

#include <sys/resource.h>

#include <array>
#include <ctime>
#include <stdexcept>
#include <utility>

#include <fmt/format.h>

#include "cleave/base/errors.h"
#include "server/kinds/process/arguments.h"

namespace cleave {
namespace {

// With this many replies still to come, it pays to let them gather rather than wake for each.
constexpr size_t kRepliesWorthGathering = 32;
// A dying process closes its descriptors a moment before it has an exit status.
constexpr std::chrono::seconds kTimeToDie(1);

std::vector<std::string> FixedArguments(const ProcessConfig& config) {
  const Arguments arguments(config.argv, config);
  if (arguments.names().empty()) return arguments.Fill({}, {});
  throw std::invalid_argument(fmt::format(
      "a worker serves many jobs, so {{{}}} cannot be in its arguments; each task brings the input "
      "and the parameters",
      *arguments.names().begin()));
}

// A hard limit could never be raised for the next task, so RenewCpuLimit applies this one.
ProcessConfig WithoutCpuLimit(ProcessConfig config) {
  config.cpu_limit.reset();
  return config;
}

std::string EncodeJob(const Work& work, const ProcessConfig& config) {
  const std::string id = work.job_id();
  const std::string attempt = std::to_string(work.attempt());
  std::vector<std::string_view> fields = {id, attempt};
  for (const auto& [name, default_value] : config.params) {
    const auto given = work.params().find(name);
    fields.emplace_back(name);
    fields.emplace_back(given == work.params().end() ? default_value.value() : given->second);
  }
  std::string message;
  EncodeMessage("job", fields, message);
  return message;
}

}  // namespace

WorkerProgram::WorkerProgram(const WorkerConfig& worker)
    : config(worker),
      argv(FixedArguments(worker.process)),
      program(WithoutCpuLimit(worker.process), argv) {}

WorkerProcess::WorkerProcess(const WorkerProgram& program)
    : program_(program),
      child_(program.program, program.argv, {"CLEAVE_WORKER_PROTOCOL=1"},
             {DevNull(), log_.pipe().child_end(), log_.pipe().child_end(), requests_.child_end(),
              replies_.child_end()}) {
  log_.pipe().CloseChildEnd();
  replies_.CloseChildEnd();
}

void WorkerProcess::Exchange(std::span<const WorkerTask> tasks, const std::stop_token& stop,
                             ReplyHandler on_reply) {
  const StopEvent stop_event(stop);
  const ReplyLimits limits{tasks[0].work->output_limit(), program_.config.max_tasks};
  RenewCpuLimit();
  Requests unsent = Encode(tasks);
  const auto send = [&] { unsent.MarkSent(requests_.Offer(unsent.next())); };
  send();

  while (!tasks.empty()) {
    Work& work = *tasks[0].work;
    const bool all_sent = unsent.next().empty();
    if (all_sent && tasks.size() >= kRepliesWorthGathering) LetPipesGather();
    std::array events = {all_sent ? pollfd{.fd = -1} : requests_.Event(), replies_.Event(),
                         log_.pipe().Event(), child_.Event(), stop_event.Event()};
    Poll(events);
    const auto& [request, reply, log, exit, stopped] = events;

    if (stopped.revents != 0) {
      child_.Terminate(log_, work);
      throw Cancelled();
    }
    if (request.revents != 0) send();
    log_.Handle(log, work);
    const auto append = [&](std::string_view bytes) { reader_.Append(bytes); };
    replies_.Handle(reply, append);
    if (exit.revents != 0) replies_.Flush(append);
    // What it printed before a reply must be in the log before the task ends.
    if (reply.revents != 0) log_.Flush(work);

    try {
      while (const WorkerReply* next = tasks.empty() ? nullptr : reader_.Next(limits)) {
        tasks = tasks.subspan(1);
        on_reply(*next);
      }
    } catch (const ProtocolError& error) {
      throw std::runtime_error(fmt::format("worker {} {}", program_.program.name, error.what()));
    }
    if (!tasks.empty() && (exit.revents != 0 || !replies_.is_open())) {
      ExplainSilence(*tasks[0].work);
    }
  }
  // It answered without reading, so the next request would start in the middle of this one.
  if (!unsent.next().empty()) Dismiss();
  log_.ForgetTail();
  if (reader_.unread().empty()) reader_ = {};
}

bool WorkerProcess::IsSound() {
  std::array events = {replies_.Event(), child_.Event()};
  return requests_.is_open() && replies_.is_open() && reader_.unread().empty() &&
         !Poll(events, Clock::now());
}

void WorkerProcess::AwaitExit(Deadline deadline) {
  std::array events = {child_.Event()};
  Poll(events, deadline);
}

Requests WorkerProcess::Encode(std::span<const WorkerTask> tasks) {
  Requests requests;
  uint32_t attempt = 0;
  for (const WorkerTask& task : tasks) {
    if (std::exchange(attempt, task.work->attempt()) != task.work->attempt()) {
      std::string job = EncodeJob(*task.work, program_.config.process);
      if (job != job_) requests.AddEncoded(job);
      job_ = std::move(job);
    }
    if (task.outputs == nullptr) {
      requests.Add("run", {&task.input, 1});
    } else {
      std::vector<std::string_view> fields = {task.input};
      fields.insert(fields.end(), task.outputs->begin(), task.outputs->end());
      requests.Add("merge", fields);
    }
  }
  return requests;
}

void WorkerProcess::RenewCpuLimit() {
  const auto& allowance = program_.config.process.cpu_limit;
  clockid_t clock = 0;
  timespec used{};
  rlimit limit{};
  // These fail only for a process that has gone, which Exchange will find.
  if (!allowance || clock_getcpuclockid(child_.pid(), &clock) != 0 ||
      clock_gettime(clock, &used) != 0 || prlimit(child_.pid(), RLIMIT_CPU, nullptr, &limit) != 0) {
    return;
  }
  using std::chrono::seconds;
  const auto total = seconds(used.tv_sec) + std::chrono::nanoseconds(used.tv_nsec) + *allowance;
  limit.rlim_cur = std::min<rlim_t>(std::chrono::ceil<seconds>(total).count(), limit.rlim_max);
  prlimit(child_.pid(), RLIMIT_CPU, &limit, nullptr);
}

void WorkerProcess::ExplainSilence(Work& work) {
  std::array events = {child_.Event()};
  const bool exited = Poll(events, DeadlineAfter(kTimeToDie));
  child_.Terminate(log_, work);
  child_.Reap();
  const std::string end =
      exited ? child_.DescribeEnd() : program_.program.name + " closed descriptor 4";
  throw std::runtime_error(log_.Explain(fmt::format("worker {} before it replied", end)));
}

}  // namespace cleave
