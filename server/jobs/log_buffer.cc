#include "server/jobs/log_buffer.h"

#include <algorithm>

namespace cleave {

void LogBuffer::Append(std::string_view text) {
  const size_t into_head = std::min<uint64_t>(text.size(), half_ - std::min(half_, size_));
  size_ += text.size();
  head_ += text.substr(0, into_head);
  tail_ += text.substr(into_head);
  // Not each time, which would move the whole tail for every line.
  if (tail_.size() > 2 * half_) TrimTail();
}

void LogBuffer::MoveTo(JobWrite& write) {
  TrimTail();
  Emit(head_, std::min(size_, half_), write);
  Emit(tail_, size_, write);
  if (size_ > 2 * half_ && !write.log.empty()) {
    write.log_cut_from = half_;
    write.log_cut_to = size_ - half_;
  }
}

void LogBuffer::TrimTail() {
  if (tail_.size() > half_) tail_.erase(0, tail_.size() - half_);
}

void LogBuffer::Emit(std::string& text, uint64_t end, JobWrite& write) const {
  // The store cuts whole chunks, so this bounds how far a log can pass its limit.
  constexpr size_t kChunk = 16 << 10;
  for (size_t at = 0; at < text.size(); at += kChunk) {
    write.log.push_back({attempt_, end - text.size() + at, text.substr(at, kChunk)});
  }
  text.clear();
}

}  // namespace cleave
