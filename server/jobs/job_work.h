// What a kind sees of one attempt at a job, or at an item of a batch.
#pragma once

#include <memory>
#include <mutex>

#include "cleave/kind.h"
#include "server/jobs/job.h"
#include "server/pools/task_group.h"

namespace cleave {

class JobWork final : public Work {
 public:
  // Without `stop` it obeys the job's own token.
  JobWork(Job& job, std::string_view input, uint32_t attempt, const std::stop_token* stop = nullptr)
      : job_(job),
        input_(input),
        attempt_(attempt),
        stop_(stop),
        // An item's output is copied into its batch's results.
        output_(scratch_dir(), Spool::StoredIf(!job.spec().ephemeral && !job.spec().batch)) {}
  ~JobWork();

  Bytes TakeOutput();

  std::string_view input() const override { return input_; }
  const Params& params() const override { return job_.spec().params; }
  void Write(std::string_view bytes) override;
  void Log(std::string_view text) override { job_.Log(text); }
  void Advance(uint64_t bytes) override;
  std::stop_token stop_token() const override { return stop_ ? *stop_ : job_.stop_token(); }
  void ForkJoin(FunctionRef<void(Context&)> root) override;
  void Spawn(std::function<void()> task) override;
  void Await() override;
  void Spread(std::span<const std::string_view> pieces, PieceTask task) override;
  size_t nodes() const override;
  size_t parallelism() const override { return job_.station().pool.width(); }
  uint64_t output_limit() const override { return job_.route().jobs.limits.output_size; }
  std::string job_id() const override;
  uint32_t attempt() const override { return attempt_; }
  const std::filesystem::path& scratch_dir() const override { return job_.services().scratch_dir; }

 private:
  Job& job_;
  const std::string_view input_;
  const uint32_t attempt_;
  const std::stop_token* const stop_;
  Spool output_;
  // Most work never needs the group.
  std::once_flag tasks_made_;
  std::shared_ptr<TaskGroup> tasks_;
};

}  // namespace cleave
