#pragma once

#include <memory>

#include <grpcpp/security/server_credentials.h>

#include "server/rpc/access/gate.h"

namespace cleave::rpc {

// TLS whose every handshake uses what `gate`, which outlives the server, has in force by then.
std::shared_ptr<grpc::ServerCredentials> MakeRotatingTls(const Gate& gate);

}  // namespace cleave::rpc
