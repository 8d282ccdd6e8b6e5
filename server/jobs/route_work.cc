#include "server/jobs/route_work.h"

#include <stdexcept>
#include <utility>

#include "server/jobs/refusal.h"
#include "util/units.h"

namespace cleave {

Bytes RouteWork::TakeOutput() {
  return Refusing([&] { return output_.Finish(); });
}

void RouteWork::Write(std::string_view bytes) {
  if (output_.size() + bytes.size() > output_limit()) {
    throw std::runtime_error("the output passes the limit of " + FormatSize(output_limit()) +
                             " (limits.output_size)");
  }
  Refusing([&] { output_.Append(bytes); });
}

void RouteWork::ForkJoin(FunctionRef<void(Context&)> root) {
  if (!route_.info.fork_join) {
    throw std::logic_error("the kind calls ForkJoin but does not set KindInfo::fork_join");
  }
  route_.station->pool.fork_join().Invoke(root, stop_token());
}

void RouteWork::Spawn(std::function<void()> task) {
  std::call_once(tasks_made_, [&] { tasks_ = std::make_shared<TaskGroup>(route_.station->pool); });
  tasks_->Spawn(std::move(task));
}

void RouteWork::Await() {
  if (!tasks_) return;
  if (const std::exception_ptr error = tasks_->Await()) std::rethrow_exception(error);
}

}  // namespace cleave
