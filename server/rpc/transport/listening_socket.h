#pragma once

#include <vector>

#include "server/config/rpc_config.h"
#include "util/file.h"

namespace cleave::rpc {

// A socket that listens, and never blocks. A unix one is its owner's alone, and its file goes with
// this object.
class ListeningSocket {
 public:
  // One for each address of the host, on one port. Throws, naming the address.
  static std::vector<ListeningSocket> Open(const ListenAddress& address);

  ListeningSocket(Fd fd, ListenAddress address)
      : fd_(std::move(fd)), address_(std::move(address)) {}
  ListeningSocket(ListeningSocket&&) = default;
  ~ListeningSocket();

  int fd() const { return fd_.get(); }
  // With the port really bound.
  const ListenAddress& address() const { return address_; }

 private:
  Fd fd_;
  ListenAddress address_;
};

}  // namespace cleave::rpc
