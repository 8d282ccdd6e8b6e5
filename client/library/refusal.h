// What the server, or gRPC on its behalf, said instead of answering.
#pragma once

#include <exception>

#include <grpcpp/support/status.h>

#include "cleave/v1/jobs.pb.h"

namespace cleave::client {

v1::Refusal RefusalOf(const grpc::Status& status);
grpc::Status StatusOf(const v1::Refusal& refusal);

// Whether the server or its store went away, or is about to: the request itself may be fine.
bool IsOutage(const v1::Refusal& refusal);

// One of the types in error.h.
std::exception_ptr ErrorOf(const v1::Refusal& refusal);

}  // namespace cleave::client
