// The workers of one kind, kept alive between tasks.
#pragma once

#include <deque>
#include <memory>
#include <mutex>
#include <span>
#include <stop_token>
#include <thread>

#include "cleave/base/futex.h"
#include "server/kinds/process/worker_process.h"

namespace cleave {

// For any thread. A thread holds a worker only inside Exchange, and one is started only when none
// is idle, so there are never more workers than the pool has threads.
class WarmWorkers {
 public:
  explicit WarmWorkers(const WorkerConfig& config) : program_(config) {}
  ~WarmWorkers();

  const WorkerConfig& config() const { return program_.config; }

  // As WorkerProcess::Exchange, on whichever worker is free.
  void Exchange(std::span<const WorkerTask> tasks, const std::stop_token& stop,
                ReplyHandler on_reply);

 private:
  struct Idle {
    std::unique_ptr<WorkerProcess> worker;
    Deadline retire_at;
  };

  std::unique_ptr<WorkerProcess> TakeIdle();
  std::unique_ptr<WorkerProcess> Start(const std::stop_token& stop);
  void GiveBack(std::unique_ptr<WorkerProcess> worker);
  void NoteFailure(bool made_progress);
  void RetireIdleWorkers();
  void Retire(std::deque<Idle> workers) const;

  const WorkerProgram program_;
  Event closed_;

  std::mutex mutex_;
  // The busiest are at the back and are taken first, so that a surplus ages at the front.
  std::deque<Idle> idle_;
  // After failures in a row, a new worker waits this long to start.
  Duration back_off_{};
  // Starts with the first idle worker.
  std::thread retirer_;
};

}  // namespace cleave
