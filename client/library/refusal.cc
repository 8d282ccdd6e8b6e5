#include "client/library/refusal.h"

#include <string>

#include "cleave/client/error.h"
#include "cleave/v1/errors.pb.h"
#include "client/library/messages.h"
#include "util/text.h"

namespace cleave::client {

v1::Refusal RefusalOf(const grpc::Status& status) {
  v1::Refusal refusal;
  refusal.set_code(status.error_code());
  refusal.set_message(status.error_message());
  v1::Status details;
  if (!details.ParseFromString(status.error_details()) || details.code() == grpc::OK) {
    return refusal;
  }
  // A call that is cancelled as the server ends it has the server's details under gRPC's own code.
  refusal.set_code(details.code());
  refusal.set_message(details.message());
  for (const auto& detail : details.details()) {
    v1::ErrorInfo error;
    v1::RetryInfo retry;
    if (detail.type_url().ends_with(".ErrorInfo") && error.ParseFromString(detail.value())) {
      refusal.set_reason(error.reason());
    } else if (detail.type_url().ends_with(".RetryInfo") && retry.ParseFromString(detail.value())) {
      *refusal.mutable_retry_delay() = retry.retry_delay();
    }
  }
  return refusal;
}

grpc::Status StatusOf(const v1::Refusal& refusal) {
  v1::ErrorInfo error;
  error.set_reason(refusal.reason());
  v1::Status details;
  details.set_code(refusal.code());
  details.set_message(refusal.message());
  static_cast<void>(details.add_details()->PackFrom(error));
  return {static_cast<grpc::StatusCode>(refusal.code()), refusal.message(),
          details.SerializeAsString()};
}

bool IsOutage(const v1::Refusal& refusal) {
  if (!refusal.reason().empty()) return refusal.code() == grpc::UNAVAILABLE;
  // Which of these a broken connection gives depends on where the call had got to.
  return refusal.code() == grpc::UNAVAILABLE || refusal.code() == grpc::CANCELLED ||
         refusal.code() == grpc::UNKNOWN;
}

std::exception_ptr ErrorOf(const v1::Refusal& refusal) {
  const std::string message = Printable(refusal.message());
  const std::string& reason = refusal.reason();
  switch (refusal.code()) {
    case grpc::RESOURCE_EXHAUSTED:
      if (!reason.empty()) {
        return std::make_exception_ptr(Overloaded(message, reason, Decode(refusal.retry_delay())));
      }
      // gRPC's own, for a message that is too large.
      [[fallthrough]];
    case grpc::INVALID_ARGUMENT:
    case grpc::OUT_OF_RANGE:
      return std::make_exception_ptr(InvalidRequest(message, reason));
    case grpc::NOT_FOUND:
      return std::make_exception_ptr(NotFound(message, reason));
    case grpc::ALREADY_EXISTS:
    case grpc::FAILED_PRECONDITION:
      return std::make_exception_ptr(Conflict(message, reason));
    case grpc::UNAVAILABLE:
      return std::make_exception_ptr(Unavailable(message, reason));
    case grpc::UNAUTHENTICATED:
    case grpc::PERMISSION_DENIED:
      return std::make_exception_ptr(NotAllowed(message, reason));
    default:
      return std::make_exception_ptr(Error(message, reason));
  }
}

}  // namespace cleave::client
