// The exceptions that the library itself throws.
#pragma once

#include <exception>
#include <stdexcept>

namespace cleave {

// The work was asked to stop, or a sibling task failed.
class Cancelled : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
  Cancelled() : std::runtime_error("cancelled") {}
};

// An executor dropped the task without running it.
class Discarded : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
  Discarded() : std::runtime_error("the task was discarded before it ran") {}
};

// An executor refused the task.
class Rejected : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

class TimedOut : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
  TimedOut() : std::runtime_error("timed out") {}
};

// A promise was destroyed without a result.
class BrokenPromise : public std::runtime_error {
 public:
  BrokenPromise() : std::runtime_error("the promise was destroyed without a result") {}
};

// A fork was refused because its thread's stack is nearly full.
class StackExhausted : public std::runtime_error {
 public:
  StackExhausted()
      : std::runtime_error("the recursion is too deep: the thread's stack is nearly full") {}
};

// Calls `fn()`, and returns what it throws, or null.
template <typename F>
std::exception_ptr ThrownBy(F&& fn) {
  try {
    fn();
    return nullptr;
  } catch (...) {
    return std::current_exception();
  }
}

}  // namespace cleave
