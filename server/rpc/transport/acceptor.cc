#include "server/rpc/transport/acceptor.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <thread>

#include <spdlog/spdlog.h>

namespace cleave::rpc {
namespace {

using namespace std::chrono_literals;

ino_t InodeOf(int fd) {
  struct stat status{};
  return fstat(fd, &status) == 0 ? status.st_ino : 0;
}

// A third for each of the two sorts of connection leaves a third for jobs and the store.
size_t DescriptorShare() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  return limit.rlim_cur / 3;
}

}  // namespace

Acceptor::Acceptor(std::vector<ListeningSocket> sockets, size_t limit, Handler handler)
    : sockets_(std::move(sockets)),
      limit_(std::min(limit, DescriptorShare())),
      handler_(std::move(handler)),
      stop_(eventfd(0, EFD_CLOEXEC)) {
  if (!stop_) ThrowErrno("cannot create an eventfd");
  thread_ = Thread({.name = "rpc-accept"}, [this] { Run(); });
}

Acceptor::~Acceptor() { eventfd_write(stop_.get(), 1); }

void Acceptor::Run() {
  std::vector<pollfd> watched;
  watched.reserve(sockets_.size() + 1);
  for (const ListeningSocket& socket : sockets_) watched.push_back({socket.fd(), POLLIN, 0});
  watched.push_back({stop_.get(), POLLIN, 0});
  while (watched.back().revents == 0) {
    if (poll(watched.data(), watched.size(), -1) <= 0) continue;
    for (size_t i = 0; i < sockets_.size(); ++i) {
      if (watched[i].revents != 0) AcceptFrom(sockets_[i]);
    }
  }
}

void Acceptor::AcceptFrom(const ListeningSocket& socket) {
  const int fd = accept4(socket.fd(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC);
  if (fd < 0) {
    if (errno == EAGAIN || errno == ECONNABORTED) return;
    // The connection stays in the backlog until a descriptor is free.
    Warn(socket, std::generic_category().message(errno));
    std::this_thread::sleep_for(20ms);
    return;
  }
  const bool local = socket.address().transport == Transport::kUnix;
  Connections& connections = local ? local_ : remote_;
  if (!HasRoom(connections)) {
    close(fd);
    Warn(socket, fmt::format("{} are open, which is limits.connections or a third of the limit on "
                             "open files",
                             limit_));
    return;
  }
  if (!local) {
    const int on = 1;
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  }
  connections[fd] = InodeOf(fd);
  handler_(socket, fd);
}

bool Acceptor::HasRoom(Connections& connections) const {
  if (connections.size() >= limit_) {
    std::erase_if(connections, [](const auto& open) { return InodeOf(open.first) != open.second; });
  }
  return connections.size() < limit_;
}

void Acceptor::Warn(const ListeningSocket& socket, std::string_view problem) {
  const auto now = std::chrono::steady_clock::now();
  if (now < next_warning_) return;
  next_warning_ = now + 10s;
  spdlog::warn("cannot take a connection on {}: {}",
               Printable(FormatListenAddress(socket.address())), problem);
}

}  // namespace cleave::rpc
