// Knows each call's ephemeral jobs, so that they end with it or with the daemon. For any thread.
#pragma once

#include <memory>
#include <mutex>

#include "server/jobs/convoy.h"
#include "server/jobs/job.h"
#include "server/jobs/weak_list.h"

namespace cleave {

class Ephemerals {
 public:
  // Before the jobs are admitted. Removes those whose call has ended.
  void Track(JobList& jobs);
  // Before it is launched. False if its call has ended.
  bool Track(const std::shared_ptr<Convoy>& convoy, const std::shared_ptr<Listener>& listener);
  void Forget(Listener& listener);
  void Halt();

  // Of the ephemeral batch that `listener` sent.
  static std::shared_ptr<Outbox> OutboxOf(Listener& listener);

 private:
  // Needs the listener's mutex.
  void Enrol(const std::shared_ptr<Listener>& listener);
  static void StopJobsOf(Listener& listener, const Outcome& outcome);

  std::mutex mutex_;
  WeakList<Listener> listeners_;
};

}  // namespace cleave
