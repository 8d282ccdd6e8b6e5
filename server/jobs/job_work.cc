#include "server/jobs/job_work.h"

#include <stdexcept>
#include <utility>

#include "server/jobs/piece_run.h"
#include "util/units.h"

namespace cleave {

JobWork::~JobWork() {
  if (tasks_) tasks_->Abandon();
}

Bytes JobWork::TakeOutput() {
  return Refusing([&] { return output_.Finish(); });
}

void JobWork::Write(std::string_view bytes) {
  if (output_.size() + bytes.size() > output_limit()) {
    throw std::runtime_error("the output passes the limit of " + FormatSize(output_limit()) +
                             " (limits.output_size)");
  }
  Refusing([&] { output_.Append(bytes); });
}

void JobWork::Advance(uint64_t bytes) {
  // A batch counts items instead.
  if (!job_.spec().batch) job_.Advance(bytes, input_.size());
}

void JobWork::ForkJoin(FunctionRef<void(Context&)> root) {
  if (!job_.route().info.fork_join) {
    throw std::logic_error("the kind calls ForkJoin but does not set KindInfo::fork_join");
  }
  job_.station().pool.fork_join().Invoke(root, stop_token());
}

void JobWork::Spawn(std::function<void()> task) {
  std::call_once(tasks_made_, [&] { tasks_ = std::make_shared<TaskGroup>(job_.station().pool); });
  tasks_->Spawn(std::move(task));
}

void JobWork::Await() {
  if (!tasks_) return;
  if (const std::exception_ptr error = tasks_->Await()) std::rethrow_exception(error);
}

void JobWork::Spread(std::span<const std::string_view> pieces, PieceTask task) {
  if (nodes() > 1) {
    PieceRun::Run(job_, *this, pieces, task);
  } else {
    Work::Spread(pieces, task);
  }
}

size_t JobWork::nodes() const {
  // A batch spreads its items instead.
  return !job_.spec().batch && Loans::ArePossible(job_) ? job_.services().nodes.load() : 1;
}

std::string JobWork::job_id() const {
  const JobSpec& spec = job_.spec();
  return spec.ephemeral ? "" : std::to_string(spec.part_of != 0 ? spec.part_of : job_.id());
}

}  // namespace cleave
