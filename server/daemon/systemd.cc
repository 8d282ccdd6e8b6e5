#include "server/daemon/systemd.h"

#include <sys/socket.h>
#include <sys/un.h>

#include <chrono>
#include <cstddef>
#include <cstdlib>
#include <cstring>

#include <spdlog/spdlog.h>

#include "util/file.h"
#include "util/text.h"

namespace cleave {
namespace {

void NotifyManager(std::string_view fields) {
  const char* const name = std::getenv("NOTIFY_SOCKET");
  if (name == nullptr || *name == '\0') return;
  sockaddr_un address{.sun_family = AF_UNIX};
  const size_t length = std::string_view(name).copy(address.sun_path, sizeof address.sun_path);
  if (*name == '@') address.sun_path[0] = '\0';  // The abstract namespace.

  const Fd sender(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  if (sendto(sender.get(), fields.data(), fields.size(), MSG_DONTWAIT,
             reinterpret_cast<const sockaddr*>(&address),
             offsetof(sockaddr_un, sun_path) + length) < 0) {
    spdlog::warn("cannot notify the service manager at {}: {}", name, std::strerror(errno));
  }
}

}  // namespace

void NotifyReady(std::string_view status) { NotifyManager("READY=1\nSTATUS=" + Printable(status)); }

void NotifyReloading() {
  const auto now = std::chrono::steady_clock::now().time_since_epoch();
  NotifyManager(fmt::format("RELOADING=1\nMONOTONIC_USEC={}", now / std::chrono::microseconds(1)));
}

void NotifyStopping() { NotifyManager("STOPPING=1\nSTATUS=draining"); }

}  // namespace cleave
