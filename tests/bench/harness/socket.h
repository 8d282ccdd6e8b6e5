// Enough of a client's socket to speak a peer's own protocol at full speed.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include "util/file.h"

namespace cleave::bench {

// A loopback port that nothing was using a moment ago.
uint16_t FreePort();

class Socket {
 public:
  Socket() = default;
  explicit Socket(uint16_t loopback_port);
  explicit Socket(const std::filesystem::path& path);

  void Send(std::string_view bytes);
  // The next `count` bytes, valid until the next call. Throws if the other end closes first.
  std::string_view Receive(size_t count);
  bool HasReceived() const { return begin_ < end_; }

 private:
  Fd fd_;
  bool tcp_ = false;
  std::string buffer_ = std::string(1 << 20, '\0');
  size_t begin_ = 0;
  size_t end_ = 0;
};

}  // namespace cleave::bench
