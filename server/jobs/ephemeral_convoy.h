// A convoy whose jobs are counted and answered as ephemeral Jobs would be. For any thread.
#pragma once

#include <atomic>
#include <memory>
#include <span>

#include "cleave/base/mutex.h"
#include "server/jobs/convoy.h"
#include "server/jobs/listener.h"

namespace cleave {

class EphemeralConvoy final : public Convoy {
 public:
  EphemeralConvoy(Services& services, const JobSpec& spec, std::shared_ptr<const Route> route,
                  std::span<const JobView> jobs, std::shared_ptr<Listener> listener);

  // Launches it. Returns how many of the first jobs that has accepted.
  size_t Admit();

 private:
  void OnStart(size_t job, const JobStatus& status) override;
  void OnEnd(size_t job, State from, const JobRecord& record, Ending ending) override;
  // A thread may get to a job before Admit has learnt that it was accepted.
  void CountFirst(size_t jobs);

  const std::shared_ptr<Listener> listener_;
  internal::Mutex mutex_;
  // How many of the jobs are in the tally. Written under the mutex.
  std::atomic<size_t> counted_ = 0;
};

}  // namespace cleave
