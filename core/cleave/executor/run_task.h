// How a pool's thread runs one task.
#pragma once

#include <exception>

#include "cleave/executor/options.h"
#include "cleave/executor/task.h"

namespace cleave::internal {

// Takes the task by value, so that what it holds is released before it counts as finished.
inline void RunTask(Task task, const ExecutorHooks& hooks) noexcept {
  if (hooks.before_task) hooks.before_task();
  try {
    task();
  } catch (...) {
    if (!hooks.on_error) std::terminate();
    hooks.on_error(std::current_exception());
  }
  if (hooks.after_task) hooks.after_task();
}

}  // namespace cleave::internal
