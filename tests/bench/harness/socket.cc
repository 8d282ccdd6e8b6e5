#include "tests/bench/harness/socket.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <cstring>
#include <utility>

#include "tests/bench/harness/row.h"

namespace cleave::bench {
namespace {

sockaddr_in LoopbackAddress(uint16_t port) {
  return {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

template <typename Address>
Fd ConnectTo(int family, const Address& address) {
  Fd fd(socket(family, SOCK_STREAM | SOCK_CLOEXEC, 0));
  // A peer that stops answering fails its row instead of hanging it.
  const timeval patience{.tv_sec = 20};
  setsockopt(fd.get(), SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
  if (connect(fd.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    ThrowErrno("connecting to a peer");
  }
  return fd;
}

void EnableTcpOption(const Fd& fd, int option) {
  const int on = 1;
  setsockopt(fd.get(), IPPROTO_TCP, option, &on, sizeof on);
}

}  // namespace

uint16_t FreePort() {
  const Fd fd(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_in address = LoopbackAddress(0);
  socklen_t size = sizeof address;
  auto* const generic = reinterpret_cast<sockaddr*>(&address);
  if (bind(fd.get(), generic, size) != 0 || getsockname(fd.get(), generic, &size) != 0) {
    ThrowErrno("finding a free port");
  }
  return ntohs(address.sin_port);
}

Socket::Socket(uint16_t loopback_port)
    : fd_(ConnectTo(AF_INET, LoopbackAddress(loopback_port))), tcp_(true) {
  EnableTcpOption(fd_, TCP_NODELAY);
}

Socket::Socket(const std::filesystem::path& path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  path.string().copy(address.sun_path, sizeof address.sun_path - 1);
  fd_ = ConnectTo(AF_UNIX, address);
}

void Socket::Send(std::string_view bytes) { WriteAll(fd_.get(), bytes, "writing to a peer"); }

std::string_view Socket::Receive(size_t count) {
  while (end_ - begin_ < count) {
    std::memmove(buffer_.data(), buffer_.data() + begin_, end_ - begin_);
    end_ -= std::exchange(begin_, 0);
    // Without this, a peer that uses Nagle's algorithm stalls on delayed acknowledgements.
    if (tcp_) EnableTcpOption(fd_, TCP_QUICKACK);
    const ssize_t received = recv(fd_.get(), buffer_.data() + end_, buffer_.size() - end_, 0);
    Check(received > 0, "a peer stopped answering");
    end_ += received;
  }
  return {buffer_.data() + std::exchange(begin_, begin_ + count), count};
}

}  // namespace cleave::bench
