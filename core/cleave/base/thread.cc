#include "cleave/base/thread.h"

#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <memory>
#include <system_error>

#include "cleave/base/hardware.h"

namespace cleave {
namespace {

constexpr size_t kMaxThreadName = 15;

// A new thread inherits this from the one that starts it.
thread_local bool is_responsive = false;

struct ThreadStart {
  std::string name;
  std::function<void()> body;
  bool responsive;
  bool inherits_responsive = is_responsive;
};

// Asks for a time slice below the usual one, or for that. One that is shorter still would have the
// thread picked again straight after it yields. A kernel that refuses changes nothing.
void SetResponsive(bool responsive) {
  // The kernel's struct sched_attr, whose header clashes with the C library's.
  struct {
    uint32_t size, policy;
    uint64_t flags;
    int32_t nice;
    uint32_t priority;
    uint64_t runtime_ns, deadline_ns, period_ns;
  } attributes{};
  if (syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) != 0) return;
  if (attributes.policy != SCHED_OTHER) return;
  attributes.runtime_ns = responsive ? 500'000 : 0;
  syscall(SYS_sched_setattr, 0, &attributes, 0);
}

void* ThreadMain(void* argument) noexcept {
  const std::unique_ptr<ThreadStart> start(static_cast<ThreadStart*>(argument));
  if (!start->name.empty()) pthread_setname_np(pthread_self(), start->name.c_str());
  is_responsive = start->responsive;
  if (is_responsive != start->inherits_responsive) SetResponsive(is_responsive);
  start->body();
  return nullptr;
}

internal::StackBounds ReadStackBounds() {
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return {};
  void* base = nullptr;
  size_t size = 0;
  pthread_attr_getstack(&attributes, &base, &size);
  pthread_attr_destroy(&attributes);
  const auto low = reinterpret_cast<uintptr_t>(base);
  return {.low = low, .high = low + size};
}

}  // namespace

Thread::Thread(const ThreadOptions& options, std::function<void()> body) {
  auto start = std::make_unique<ThreadStart>(
      ThreadStart{options.name.substr(0, kMaxThreadName), std::move(body), options.responsive});
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_t handle{};
  int error = pthread_attr_setstacksize(&attributes, options.stack_size);
  if (error == 0) error = pthread_create(&handle, &attributes, ThreadMain, start.get());
  pthread_attr_destroy(&attributes);
  if (error != 0) {
    throw std::system_error(error, std::generic_category(),
                            "cannot start thread \"" + options.name + "\" with a stack of " +
                                std::to_string(options.stack_size) + " bytes");
  }
  std::ignore = start.release();
  handle_ = handle;
}

Thread& Thread::operator=(Thread&& other) noexcept {
  Join();
  handle_ = std::exchange(other.handle_, std::nullopt);
  return *this;
}

void Thread::Join() {
  if (handle_) pthread_join(*std::exchange(handle_, std::nullopt), nullptr);
}

Thread internal::StartPoolThread(const ThreadFactory& factory, const std::string& pool,
                                 size_t number, size_t stack_size, std::function<void()> body) {
  const std::string suffix = "-" + std::to_string(number);
  const ThreadOptions options{.name = pool.substr(0, kMaxThreadName - suffix.size()) + suffix,
                              .stack_size = stack_size};
  return factory ? factory(options, std::move(body)) : Thread(options, std::move(body));
}

internal::StackBounds internal::CurrentStack() {
  thread_local const StackBounds bounds = ReadStackBounds();
  const uintptr_t here = StackPointer();
  return bounds.low < here && here <= bounds.high ? bounds : StackBounds{};
}

}  // namespace cleave
