// How a refusal looks on the wire.
#pragma once

#include <chrono>
#include <stdexcept>
#include <string>
#include <string_view>

#include <grpcpp/support/status.h>

#include "cleave/v1/jobs.pb.h"
#include "server/jobs/refusal.h"

namespace cleave::rpc {

struct RpcError : std::runtime_error {
  RpcError(grpc::StatusCode code, std::string_view reason, const std::string& message)
      : std::runtime_error(message), code(code), reason(reason) {}
  explicit RpcError(const Refusal& refusal);

  grpc::StatusCode code;
  // A constant, such as "QUEUE_FULL".
  std::string_view reason;
  std::string pool;
  std::chrono::milliseconds retry_delay{0};
};

// The exception being handled.
RpcError CurrentError();

// With ErrorInfo and, where there is a delay, RetryInfo.
grpc::Status ToStatus(const RpcError& error);
void Fill(v1::Refusal& out, const RpcError& error);

}  // namespace cleave::rpc
