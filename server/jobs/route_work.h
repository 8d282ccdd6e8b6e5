// The part of what a kind sees that needs no Job: the input, the output and the pool.
#pragma once

#include <memory>
#include <mutex>

#include "cleave/kind.h"
#include "server/jobs/catalog.h"
#include "server/jobs/services.h"
#include "server/pools/task_group.h"

namespace cleave {

// All that it is given must outlive it.
class RouteWork : public Work {
 public:
  RouteWork(const Services& services, const Route& route, const JobSpec& spec,
            std::string_view input)
      : route_(route),
        params_(spec.params),
        scratch_dir_(services.scratch_dir),
        input_(input),
        // An item's output is copied into its batch's results.
        output_(scratch_dir_, Spool::StoredIf(!spec.ephemeral && !spec.batch)) {}

  Bytes TakeOutput();

  std::string_view input() const final { return input_; }
  const Params& params() const final { return params_; }
  void Write(std::string_view bytes) final;
  void ForkJoin(FunctionRef<void(Context&)> root) final;
  void Spawn(std::function<void()> task) final;
  void Await() final;
  size_t parallelism() const final { return route_.station->pool.width(); }
  uint64_t output_limit() const final { return route_.jobs.limits.output_size; }
  const std::filesystem::path& scratch_dir() const final { return scratch_dir_; }

 protected:
  // For the destructor of the final class, whose methods the tasks may be calling.
  void AbandonTasks() {
    if (tasks_) tasks_->Abandon();
  }

 private:
  const Route& route_;
  const Params& params_;
  const std::filesystem::path& scratch_dir_;
  const std::string_view input_;
  Spool output_;
  // Most work never needs the group.
  std::once_flag tasks_made_;
  std::shared_ptr<TaskGroup> tasks_;
};

}  // namespace cleave
