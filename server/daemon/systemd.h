// Tells the service manager named by NOTIFY_SOCKET, if there is one, how the daemon is doing, in
// the protocol of sd_notify(3). That is one datagram, so the daemon need not link libsystemd.
#pragma once

#include <string_view>

namespace cleave {

void NotifyReady(std::string_view status);
void NotifyReloading();
void NotifyStopping();

}  // namespace cleave
