// The part of an attempt's log that the store does not have yet. It keeps the start and the end of
// a long log, so its memory is bounded however fast the text comes. For one thread at a time.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "server/jobs/store.h"

namespace cleave {

class LogBuffer {
 public:
  LogBuffer(uint32_t attempt, uint64_t limit) : attempt_(attempt), half_(limit / 2) {}

  void Append(std::string_view text);
  // Moves what is new into `write`, with the order to cut what has left the log's end.
  void MoveTo(JobWrite& write);

 private:
  void TrimTail();
  void Emit(std::string& text, uint64_t end, JobWrite& write) const;

  const uint32_t attempt_;
  const uint64_t half_;
  uint64_t size_ = 0;
  // These end at min(size_, half_) and at size_.
  std::string head_;
  std::string tail_;
};

}  // namespace cleave
