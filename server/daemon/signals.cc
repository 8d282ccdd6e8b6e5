#include "server/daemon/signals.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <array>
#include <csignal>

namespace cleave {

Signals::Signals() {
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  sigset_t requests;
  sigemptyset(&requests);
  for (const int number : {SIGTERM, SIGINT, SIGHUP}) sigaddset(&requests, number);
  pthread_sigmask(SIG_BLOCK, &requests, nullptr);
  signals_ = Fd(signalfd(-1, &requests, SFD_CLOEXEC | SFD_NONBLOCK));
  given_up_ = Fd(eventfd(0, EFD_CLOEXEC));
  if (!signals_ || !given_up_) ThrowErrno("cannot wait for signals");
}

Signals::Request Signals::Wait(std::chrono::milliseconds timeout, const std::stop_token& give_up) {
  const std::stop_callback wake(give_up, [&] { eventfd_write(given_up_.get(), 1); });
  std::array<pollfd, 2> sources{{{signals_.get(), POLLIN}, {given_up_.get(), POLLIN}}};
  poll(sources.data(), give_up.stop_possible() ? 2 : 1, static_cast<int>(timeout.count()));
  signalfd_siginfo received{};
  if (read(signals_.get(), &received, sizeof received) <= 0) return Request::kNone;
  return received.ssi_signo == SIGHUP ? Request::kReload : Request::kStop;
}

}  // namespace cleave
