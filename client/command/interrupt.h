// Ctrl-C. The main thread may be stuck in a read or a write, so another thread does what is needed
// and then ends the process by the signal. A second Ctrl-C ends it at once.
#pragma once

#include <atomic>
#include <csignal>
#include <functional>
#include <optional>
#include <thread>

#include "cleave/base/futex.h"
#include "cleave/client/client.h"

namespace cleave::client {

// While one exists, `action` runs on SIGINT. If it has begun, the destructor never returns.
class OnInterrupt {
 public:
  explicit OnInterrupt(std::function<void()> action);
  OnInterrupt(const OnInterrupt&) = delete;
  OnInterrupt& operator=(const OnInterrupt&) = delete;
  ~OnInterrupt();

 private:
  struct sigaction inherited_{};
  std::thread thread_;
};

// The job that this process is submitting, which is cancelled on Ctrl-C.
class OwnJob {
 public:
  explicit OwnJob(Client& client)
      : client_(client), interrupt_(std::in_place, [this] { Cancel(); }) {}

  // Before the last of the input is sent. Until then, ending the process withdraws the job.
  void Committing();
  void Accepted(const JobId& id);
  // Ctrl-C no longer cancels it. If one already has, this does not return.
  void Release() { interrupt_.reset(); }
  // Empty if there is none yet, or the job is ephemeral.
  JobId id() const { return accepted_.IsSet() ? id_ : JobId(); }

 private:
  void Cancel();

  Client& client_;
  std::atomic<bool> committing_{false};
  // `id_` is written once, before this is set.
  Event accepted_;
  JobId id_;
  std::optional<OnInterrupt> interrupt_;
};

}  // namespace cleave::client
