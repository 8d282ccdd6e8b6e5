#pragma once

#include <chrono>
#include <stop_token>

#include "util/file.h"

namespace cleave {

// Turns SIGTERM, SIGINT and SIGHUP into requests that one thread at a time waits for, and ignores
// the signals that a failed write would raise. Make it before any thread, so all inherit the mask.
class Signals {
 public:
  enum class Request { kNone, kStop, kReload };

  Signals();

  // kNone after `timeout`, or as soon as `give_up` is stopped.
  Request Wait(std::chrono::milliseconds timeout, const std::stop_token& give_up = {});

 private:
  Fd signals_;
  Fd given_up_;
};

}  // namespace cleave
