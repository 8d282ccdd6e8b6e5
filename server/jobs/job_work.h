// What a kind sees of one attempt at a job, or at an item of a batch.
#pragma once

#include "server/jobs/job.h"
#include "server/jobs/route_work.h"

namespace cleave {

class JobWork final : public RouteWork {
 public:
  // Without `stop` it obeys the job's own token.
  JobWork(Job& job, std::string_view input, uint32_t attempt, const std::stop_token* stop = nullptr)
      : RouteWork(job.services(), job.route(), job.spec(), input),
        job_(job),
        attempt_(attempt),
        stop_(stop) {}
  ~JobWork() { AbandonTasks(); }

  void Log(std::string_view text) override { job_.Log(text); }
  void Advance(uint64_t bytes) override;
  std::stop_token stop_token() const override { return stop_ ? *stop_ : job_.stop_token(); }
  void Spread(std::span<const std::string_view> pieces, PieceTask task) override;
  size_t nodes() const override;
  std::string job_id() const override;
  uint32_t attempt() const override { return attempt_; }

 private:
  Job& job_;
  const uint32_t attempt_;
  const std::stop_token* const stop_;
};

}  // namespace cleave
