// Shifts one program's wall clock, when loaded with LD_PRELOAD. The file CLOCK_SHIFT holds the
// seconds to add, as a 64-bit integer that a test may change at any time.
#include <dlfcn.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdarg>
#include <cstdint>
#include <cstdlib>
#include <ctime>

namespace {

const volatile int64_t* shift = nullptr;

[[gnu::constructor]] void MapShift() {
  const int fd = open(getenv("CLOCK_SHIFT"), O_RDONLY);
  shift = static_cast<int64_t*>(mmap(nullptr, sizeof *shift, PROT_READ, MAP_SHARED, fd, 0));
  close(fd);
  unsetenv("LD_PRELOAD");
}

// Other libraries' constructors may run first.
int64_t Shift() { return shift ? *shift : 0; }

// The kernel measures a deadline against the true clock.
timespec Unshifted(const timespec& deadline) {
  return {std::max<time_t>(deadline.tv_sec - Shift(), 0), deadline.tv_nsec};
}

template <typename Function>
Function* Original(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's are reserved names.
extern "C" {

int clock_gettime(clockid_t clock, timespec* now) noexcept {
  static const auto kOriginal = Original<int(clockid_t, timespec*)>("clock_gettime");
  const int result = kOriginal(clock, now);
  if (clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE) now->tv_sec += Shift();
  return result;
}

int gettimeofday(timeval* now, void* /*zone*/) noexcept {
  timespec exact{};
  clock_gettime(CLOCK_REALTIME, &exact);
  *now = {exact.tv_sec, exact.tv_nsec / 1000};
  return 0;
}

time_t time(time_t* out) noexcept {
  timespec now{};
  clock_gettime(CLOCK_REALTIME, &now);
  if (out) *out = now.tv_sec;
  return now.tv_sec;
}

// Abseil, and so gRPC, waits on a futex until a time of day.
long syscall(long number, ...) noexcept {
  static const auto kOriginal = Original<long(long, ...)>("syscall");
  std::array<long, 6> args{};
  va_list list;
  va_start(list, number);
  for (long& arg : args) arg = va_arg(list, long);
  va_end(list);
  timespec deadline{};
  if (number == SYS_futex && (args[1] & FUTEX_CLOCK_REALTIME) && args[3] != 0) {
    deadline = Unshifted(*reinterpret_cast<timespec*>(args[3]));  // NOLINT(*-no-int-to-ptr)
    args[3] = reinterpret_cast<long>(&deadline);
  }
  return kOriginal(number, args[0], args[1], args[2], args[3], args[4], args[5]);
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
