#include "server/kinds/process/command.h"

#include <algorithm>
#include <array>
#include <optional>
#include <stdexcept>
#include <utility>

#include <fmt/format.h>

#include "cleave/base/errors.h"
#include "server/kinds/process/child.h"

namespace cleave {
namespace {

// Most programs read and write a few KiB at a time. In a bulk transfer, waking for each would cost
// more than the copying.
constexpr uint64_t kBulkSize = uint64_t{256} << 10;
constexpr size_t kWorthWakingFor = size_t{64} << 10;

class RunningCommand {
 public:
  RunningCommand(const Program& program, Work& work, const CommandRun& run)
      : program_(program),
        work_(work),
        run_(run),
        unsent_(run.input),
        input_(unsent_.empty() ? std::nullopt : std::make_optional<Feed>()),
        stop_(run.stop),
        child_(program, run.argv,
               {"CLEAVE_JOB_ID=" + work.job_id(), fmt::format("CLEAVE_ATTEMPT={}", work.attempt())},
               {input_ ? input_->child_end() : run.input_file, output_.child_end(),
                log_.pipe().child_end()}) {
    output_.CloseChildEnd();
    log_.pipe().CloseChildEnd();
  }

  void Finish(std::span<const int> ok_exit) {
    while (!exited_ || output_.is_open() || log_.pipe().is_open()) {
      if (Clock::now() >= stragglers_deadline_) {
        EndStragglers();
        break;
      }
      Step();
    }
    const std::optional<int> code = child_.Reap();
    if (!code || std::ranges::find(ok_exit, *code) == ok_exit.end()) {
      throw std::runtime_error(log_.Explain(child_.DescribeEnd()));
    }
  }

 private:
  void Step() {
    constexpr pollfd kNone{.fd = -1};
    std::array events = {input_ ? input_->Event() : kNone, output_.Event(), log_.pipe().Event(),
                         exited_ ? kNone : child_.Event(), stop_.Event()};
    Poll(events, stragglers_deadline_);
    const auto& [input, output, log, exit, stop] = events;

    if (stop.revents != 0) {
      child_.Terminate(log_, work_);
      child_.Reap();
      throw Cancelled();
    }
    size_t moved = input.revents != 0 ? Send() : 0;
    moved += output_.Handle(output, run_.output);
    log_.Handle(log, work_);
    if (exit.revents != 0) {
      exited_ = true;
      // What it left in the background, such as a `tee`, may have more to write.
      stragglers_deadline_ = DeadlineAfter(program_.config.kill_after);
    }
    total_moved_ += moved;
    if (total_moved_ > kBulkSize && moved > 0 && moved < kWorthWakingFor) LetPipesGather();
  }

  size_t Send() {
    const size_t count = input_->Offer(unsent_);
    work_.Advance(count);
    unsent_.remove_prefix(count);
    if (unsent_.empty()) input_.reset();
    return count;
  }

  void EndStragglers() {
    work_.Log("cleave: ending the processes that the command left in the background\n");
    child_.Terminate(log_, work_);
    output_.Flush(run_.output);
  }

  const Program& program_;
  Work& work_;
  const CommandRun& run_;
  std::string_view unsent_;
  std::optional<Feed> input_;
  Drain output_;
  ChildLog log_;
  StopEvent stop_;
  Child child_;
  uint64_t total_moved_ = 0;
  bool exited_ = false;
  Deadline stragglers_deadline_ = kNever;
};

}  // namespace

Command::Command(const ProcessConfig& config, std::span<const std::string> argv,
                 std::vector<int> ok_exit)
    : arguments_(argv, config), program_(config, argv), ok_exit_(std::move(ok_exit)) {}

void Command::Run(Work& work, const CommandRun& run) const {
  if (run.stop.stop_requested()) throw Cancelled();
  RunningCommand(program_, work, run).Finish(ok_exit_);
}

}  // namespace cleave
