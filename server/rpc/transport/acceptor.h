// Accepts connections for gRPC, on a thread of its own. gRPC's listener cannot bound them, and
// stops for good the first time that the process is out of descriptors.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <functional>
#include <map>
#include <string_view>
#include <vector>

#include "cleave/base/thread.h"
#include "server/rpc/transport/listening_socket.h"

namespace cleave::rpc {

class Acceptor {
 public:
  // Takes over the descriptor of a new connection.
  using Handler = std::function<void(const ListeningSocket& socket, int fd)>;

  // The limit holds for TCP and unix sockets apart, so that strangers cannot lock the owner out.
  Acceptor(std::vector<ListeningSocket> sockets, size_t limit, Handler handler);
  ~Acceptor();

 private:
  // The inode behind each descriptor that was handed over. gRPC does not say when it closes one,
  // but the number then stands for another file or none.
  using Connections = std::map<int, ino_t>;

  void Run();
  void AcceptFrom(const ListeningSocket& socket);
  bool HasRoom(Connections& connections) const;
  void Warn(const ListeningSocket& socket, std::string_view problem);

  const std::vector<ListeningSocket> sockets_;
  const size_t limit_;
  const Handler handler_;
  const Fd stop_;
  Connections local_;
  Connections remote_;
  std::chrono::steady_clock::time_point next_warning_;
  Thread thread_;
};

}  // namespace cleave::rpc
