#include "server/rpc/transport/listening_socket.h"

#include <netdb.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <memory>
#include <stdexcept>

#include <fmt/format.h>

namespace cleave::rpc {
namespace {

Fd NewSocket(int family) {
  return Fd(socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
}

bool BindAndListen(const Fd& fd, const sockaddr* address, socklen_t size) {
  return bind(fd.get(), address, size) == 0 && listen(fd.get(), SOMAXCONN) == 0;
}

Fd ListenOnPath(const std::string& path, const std::string& failure) {
  sockaddr_un name{.sun_family = AF_UNIX};
  if (path.size() >= sizeof name.sun_path) {
    throw std::invalid_argument(
        fmt::format("{}: a socket's path may have {} bytes; use a shorter one", failure,
                    sizeof name.sun_path - 1));
  }
  path.copy(name.sun_path, path.size());
  const auto* address = reinterpret_cast<const sockaddr*>(&name);
  // Only a socket that a dead process left is replaced.
  if (std::filesystem::is_socket(path) &&
      connect(NewSocket(AF_UNIX).get(), address, sizeof name) != 0 && errno == ECONNREFUSED) {
    unlink(path.c_str());
  }
  Fd fd = NewSocket(AF_UNIX);
  // The file takes the descriptor's mode, so it is never open to others.
  if (!fd || fchmod(fd.get(), S_IRUSR | S_IWUSR) != 0 || !BindAndListen(fd, address, sizeof name)) {
    ThrowErrno(failure);
  }
  return fd;
}

in_port_t& PortOf(sockaddr* address) {
  return address->sa_family == AF_INET ? reinterpret_cast<sockaddr_in*>(address)->sin_port
                                       : reinterpret_cast<sockaddr_in6*>(address)->sin6_port;
}

// Sets `port` to the one bound. Empty, with errno set, on failure.
Fd ListenOnPort(const addrinfo& where, uint16_t& port) {
  Fd fd = NewSocket(where.ai_family);
  if (!fd) return fd;
  const int on = 1;
  setsockopt(fd.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  PortOf(where.ai_addr) = htons(port);
  socklen_t size = where.ai_addrlen;
  if (!BindAndListen(fd, where.ai_addr, size)) return {};
  getsockname(fd.get(), where.ai_addr, &size);
  port = ntohs(PortOf(where.ai_addr));
  return fd;
}

}  // namespace

std::vector<ListeningSocket> ListeningSocket::Open(const ListenAddress& address) {
  const std::string failure = "cannot listen on " + Printable(FormatListenAddress(address));
  std::vector<ListeningSocket> sockets;
  if (address.transport == Transport::kUnix) {
    sockets.emplace_back(ListenOnPath(address.host, failure), address);
    return sockets;
  }

  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int error = getaddrinfo(address.host.c_str(), nullptr, &hints, &found)) {
    throw std::invalid_argument(failure + ": " + gai_strerror(error));
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(found, freeaddrinfo);
  ListenAddress bound = address;
  for (const addrinfo* where = found; where != nullptr; where = where->ai_next) {
    if (Fd fd = ListenOnPort(*where, bound.port)) {
      sockets.emplace_back(std::move(fd), bound);
    } else if (sockets.empty() && (errno == EADDRINUSE || where->ai_next == nullptr)) {
      // A name may also have addresses that this machine lacks, such as ::1 without IPv6.
      ThrowErrno(failure);
    }
  }
  return sockets;
}

ListeningSocket::~ListeningSocket() {
  if (fd_ && address_.transport == Transport::kUnix) unlink(address_.host.c_str());
}

}  // namespace cleave::rpc
