// Threads with a name and a stack of a chosen size, which std::thread cannot give.
#pragma once

#include <pthread.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <utility>

namespace cleave {

inline constexpr size_t kDefaultStackSize = size_t{8} << 20;

struct ThreadOptions {
  std::string name;  // Linux keeps the first 15 bytes.
  size_t stack_size = kDefaultStackSize;
  // For a thread that others wait on, and that works in short bursts. From Linux 6.12, it then need
  // not wait behind one that computes. Its share of the CPU stays the same.
  bool responsive = false;
};

// Joined when destroyed or assigned to.
class Thread {
 public:
  Thread() = default;
  // Throws std::system_error if the thread cannot be created.
  Thread(const ThreadOptions& options, std::function<void()> body);
  Thread(Thread&& other) noexcept : handle_(std::exchange(other.handle_, std::nullopt)) {}
  Thread& operator=(Thread&& other) noexcept;
  ~Thread() { Join(); }

  void Join();

 private:
  std::optional<pthread_t> handle_;
};

// Makes a pool's threads. It may change the options, wrap the body, or throw to refuse.
using ThreadFactory = std::function<Thread(const ThreadOptions&, std::function<void()> body)>;

namespace internal {

// Starts thread "<pool>-<number>", through `factory` if there is one.
Thread StartPoolThread(const ThreadFactory& factory, const std::string& pool, size_t number,
                       size_t stack_size, std::function<void()> body);

// The addresses of a stack, which grows down from `high`.
struct StackBounds {
  uintptr_t low = 0;
  uintptr_t high = 0;
};

// The calling thread's stack; zeros if it is running on one that the thread library did not make.
StackBounds CurrentStack();

}  // namespace internal
}  // namespace cleave
