// A running task's link to its worker, job and pool. Use only the Context that was passed to the
// task, on the thread it was passed on: a child may run elsewhere and is given its own.
//
// All scheduler state is reached through it, so a shared library with its own copy of this code
// can fork on a pool made by the program that loaded it.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "cleave/base/errors.h"
#include "cleave/base/function_ref.h"
#include "cleave/base/hardware.h"

namespace cleave {
namespace internal {

// Identifies a call of Join in the source.
using Site = const void*;

struct JoinAccess;

}  // namespace internal

class Context {
 public:
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;

  // Whether the job was stopped, or a task that this one will be joined with has failed.
  // Cheap enough to poll in a leaf's loop.
  bool IsCancelled() const {
    return aborted_groups_->load(std::memory_order_relaxed) != 0 && InAbortedGroup();
  }

  void ThrowIfCancelled() const {
    if (IsCancelled()) [[unlikely]] {
      ThrowCancelled();
    }
  }

  // The pool's parallelism at this moment.
  size_t parallelism() const;

 protected:
  Context() = default;
  ~Context() = default;

  // The one site whose forks are now too small to be worth recording (see pace.h), or null.
  // Other threads clear it to bring the worker back into the scheduler.
  std::atomic<internal::Site> inline_site_{nullptr};
  uintptr_t stack_floor_ = 0;                              // No fork is made below this address.
  const std::atomic<uint32_t>* aborted_groups_ = nullptr;  // The running job's count.

 private:
  friend struct internal::JoinAccess;

  bool InAbortedGroup() const;
  [[noreturn]] static void ThrowCancelled();
};

}  // namespace cleave
