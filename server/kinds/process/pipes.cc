#include "server/kinds/process/pipes.h"

#include <fcntl.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <utility>

#include <absl/time/time.h>

namespace cleave {
namespace {

constexpr size_t kUsualPipeSize = size_t{64} << 10;
constexpr size_t kWidePipeSize = size_t{256} << 10;

// Fewer wake-ups for a pipe that has proved busy. It may be refused: a user's pipes share a quota.
void Widen(const Fd& pipe, bool& widened) {
  if (!std::exchange(widened, true)) fcntl(pipe.get(), F_SETPIPE_SZ, kWidePipeSize);
}

Fd MakeEventFd() {
  Fd fd(eventfd(0, EFD_CLOEXEC));
  if (!fd) ThrowErrno("cannot make an event descriptor");
  return fd;
}

}  // namespace

Pipe MakePipe() {
  std::array<int, 2> ends;
  if (pipe2(ends.data(), O_CLOEXEC) != 0) ThrowErrno("cannot make a pipe");
  return {Fd(ends[0]), Fd(ends[1])};
}

int DevNull() {
  static const Fd kFile = OpenFile("/dev/null", O_RDONLY);
  return kFile.get();
}

bool Poll(std::span<pollfd> fds, Deadline deadline) {
  while (true) {
    timespec left{};
    if (deadline != kNever) {
      left = absl::ToTimespec(absl::FromChrono(std::max(deadline - Clock::now(), Duration(0))));
    }
    const int ready = ppoll(fds.data(), fds.size(), deadline == kNever ? nullptr : &left, nullptr);
    if (ready >= 0) return ready > 0;
    if (errno != EINTR) ThrowErrno("cannot wait for a child process");
  }
}

void LetPipesGather() { Poll({}, DeadlineAfter(std::chrono::microseconds(100))); }

Feed::Feed() {
  if (fcntl(pipe_.write.get(), F_SETFL, O_NONBLOCK) != 0) ThrowErrno("cannot set up a pipe");
}

size_t Feed::Offer(std::string_view bytes) {
  if (bytes.size() > kUsualPipeSize) Widen(pipe_.write, widened_);
  const ssize_t count = write(pipe_.write.get(), bytes.data(), bytes.size());
  if (count < 0 && errno != EAGAIN) ThrowErrno("cannot write to a child process");
  return std::max<ssize_t>(count, 0);
}

size_t Drain::Handle(const pollfd& event, ByteSink sink) {
  if ((event.revents & POLLIN) != 0) return Read(sink);
  if (event.revents != 0) pipe_.read = {};
  return 0;
}

void Drain::Flush(ByteSink sink) {
  int waiting = 0;
  if (is_open()) ioctl(pipe_.read.get(), FIONREAD, &waiting);
  while (waiting > 0) waiting -= static_cast<int>(Read(sink));
}

size_t Drain::Read(ByteSink sink) {
  std::array<char, kWidePipeSize> buffer;
  const ssize_t count = TEMP_FAILURE_RETRY(read(pipe_.read.get(), buffer.data(), buffer.size()));
  if (count < 0) ThrowErrno("cannot read from a child process");
  if (std::cmp_greater_equal(count, kUsualPipeSize / 2)) Widen(pipe_.read, widened_);
  sink(std::string_view(buffer.data(), count));
  return count;
}

StopEvent::StopEvent(const std::stop_token& token)
    : fd_(MakeEventFd()), callback_(token, Ring{fd_.get()}) {}

void StopEvent::Ring::operator()() const { eventfd_write(fd, 1); }

}  // namespace cleave
