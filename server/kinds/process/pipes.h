// Moving bytes to and from a child without ever blocking on one pipe while it waits on another.
#pragma once

#include <poll.h>

#include <cstddef>
#include <span>
#include <stop_token>
#include <string_view>

#include "cleave/base/function_ref.h"
#include "cleave/base/time.h"
#include "util/file.h"

namespace cleave {

using ByteSink = FunctionRef<void(std::string_view)>;

struct Pipe {
  Fd read;
  Fd write;
};

Pipe MakePipe();

// For reading; always open.
int DevNull();

// Waits until one of `fds` has an event, and returns false if the deadline came first.
bool Poll(std::span<pollfd> fds, Deadline deadline = kNever);

// Pauses for long enough that a busy child's small reads and writes can be served in one go.
void LetPipesGather();

// A pipe to a child. It keeps the child's end open as well, so that a write cannot raise SIGPIPE.
class Feed {
 public:
  Feed();

  int child_end() const { return pipe_.read.get(); }
  bool is_open() const { return static_cast<bool>(pipe_.write); }
  pollfd Event() const { return {.fd = pipe_.write.get(), .events = POLLOUT}; }

  // Writes as much as fits now, and returns how much that was.
  size_t Offer(std::string_view bytes);
  void Close() { pipe_.write = {}; }

 private:
  Pipe pipe_ = MakePipe();
  bool widened_ = false;
};

// A pipe from a child.
class Drain {
 public:
  int child_end() const { return pipe_.write.get(); }
  // For when the child has its own copy.
  void CloseChildEnd() { pipe_.write = {}; }

  bool is_open() const { return static_cast<bool>(pipe_.read); }
  pollfd Event() const { return {.fd = pipe_.read.get(), .events = POLLIN}; }

  // Acts on what Poll has put in `event`: reads once, or closes the pipe at its end. Returns how
  // much it read.
  size_t Handle(const pollfd& event, ByteSink sink);
  // Reads what is in the pipe now, and nothing that arrives meanwhile.
  void Flush(ByteSink sink);

 private:
  size_t Read(ByteSink sink);

  Pipe pipe_ = MakePipe();
  bool widened_ = false;
};

// Lets Poll wait for a stop token.
class StopEvent {
 public:
  explicit StopEvent(const std::stop_token& token);

  pollfd Event() const { return {.fd = fd_.get(), .events = POLLIN}; }

 private:
  struct Ring {
    void operator()() const;
    int fd;
  };

  Fd fd_;
  std::stop_callback<Ring> callback_;
};

}  // namespace cleave
