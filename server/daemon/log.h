#pragma once

#include <cstdint>
#include <memory>

#include "server/config/config.h"

namespace cleave {

// While it lives, spdlog's default logger writes to standard error, one escaped line a message.
// No caller waits for a reader: lines queue up to a bound, and beyond it are dropped and counted.
class Log {
 public:
  explicit Log(const LogConfig& config);
  ~Log() { Close(); }

  // Waits a short while for the queued lines. Later ones are not written.
  void Close();

  // For any thread.
  void Configure(const LogConfig& config);
  uint64_t dropped_lines() const;

 private:
  class Sink;
  std::shared_ptr<Sink> sink_;
};

}  // namespace cleave
