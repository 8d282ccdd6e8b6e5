// Decides who a caller is, by the credentials in force. For any thread.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include <grpcpp/server_context.h>

#include "server/rpc/access/credentials.h"

namespace cleave::rpc {

class Gate {
 public:
  std::shared_ptr<const Credentials> credentials() const;
  // They apply to the next handshake and the next call, on old connections too.
  void Replace(Credentials credentials);

  // The highest role that the caller's socket, token or certificate gives.
  Role RoleOf(const grpc::ServerContext& context);

 private:
  Role RoleOfCertificate(const grpc::AuthContext& peer);

  mutable std::mutex mutex_;
  std::shared_ptr<const Credentials> credentials_;
  // Client certificates that were checked against `credentials_`.
  std::map<std::string, Role, std::less<>> certificates_;
};

}  // namespace cleave::rpc
