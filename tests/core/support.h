// What the library's tests share.
#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <stdexcept>
#include <string>
#include <system_error>
#include <thread>

#include <gtest/gtest.h>

#include "cleave/base/function_ref.h"
#include "cleave/base/futex.h"
#include "cleave/base/thread.h"

namespace cleave {

using namespace std::chrono_literals;  // NOLINT(google-build-using-namespace)

// For a state that no event announces. Gives up after so long that only a fault explains it.
[[nodiscard]] inline bool Eventually(FunctionRef<bool()> condition) {
  const Deadline deadline = DeadlineAfter(60s);
  while (!condition()) {
    if (Clock::now() > deadline) return false;
    std::this_thread::sleep_for(50us);
  }
  return true;
}

// Holds up the tasks that pass through it, until it is opened.
class Gate {
 public:
  void Pass() {
    ++arrived_;
    open_.Wait();
  }
  auto Blocker() {
    return [this] { Pass(); };
  }
  void AwaitArrivals(int count) {
    EXPECT_TRUE(Eventually([&] { return arrived_ >= count; }));
  }
  void Open() { open_.Set(); }

 private:
  std::atomic<int> arrived_{0};
  Event open_;
};

inline void AwaitStop(const std::stop_token& stop) {
  Event stopped;
  const std::stop_callback on_stop(stop, [&] { stopped.Set(); });
  stopped.Wait();
}

// Makes threads for as long as `allowance` lasts.
inline ThreadFactory RationedThreads(std::atomic<int>& allowance) {
  return [&allowance](const ThreadOptions& options, std::function<void()> body) {
    if (allowance.fetch_sub(1) > 0) return Thread(options, std::move(body));
    allowance.fetch_add(1);
    throw std::system_error(EAGAIN, std::generic_category());
  };
}

// The message of the E that `work` throws.
template <typename E>
std::string MessageOf(FunctionRef<void()> work) {
  try {
    work();
  } catch (const E& error) {
    return error.what();
  }
  return "nothing was thrown";
}

struct Boom : std::runtime_error {
  explicit Boom(const std::string& what = "boom") : std::runtime_error(what) {}
};

}  // namespace cleave
