#include "server/rpc/services/errors.h"

#include "cleave/v1/errors.pb.h"
#include "server/rpc/services/messages.h"
#include "server/rpc/transport/call.h"

namespace cleave::rpc {
namespace {

grpc::StatusCode CodeOf(Refusal::Reason reason) {
  using enum Refusal::Reason;
  switch (reason) {
    case kInvalidRequest:
    case kLimitExceeded:
      return grpc::INVALID_ARGUMENT;
    case kNotFound:
      return grpc::NOT_FOUND;
    case kRequestIdReused:
      return grpc::ALREADY_EXISTS;
    case kWrongState:
      return grpc::FAILED_PRECONDITION;
    case kQueueFull:
    case kDiskFull:
      return grpc::RESOURCE_EXHAUSTED;
    case kStoreUnavailable:
    case kShuttingDown:
      return grpc::UNAVAILABLE;
    case kDataLoss:
      return grpc::DATA_LOSS;
  }
  return grpc::INTERNAL;
}

// A client takes 8 KiB of trailers, in which the message stands twice: in the details, and
// percent-encoded at up to three times its size.
std::string FitForTrailers(std::string message) {
  size_t size = 1500;
  if (message.size() <= size) return message;
  while ((message[size] & 0xc0) == 0x80) --size;
  return message.erase(size) + "...";
}

void AddDetail(v1::Status& status, const std::string& type, const Message& detail) {
  google::protobuf::Any& any = *status.add_details();
  any.set_type_url("type.googleapis.com/google.rpc." + type);
  any.set_value(detail.SerializeAsString());
}

}  // namespace

RpcError::RpcError(const Refusal& refusal)
    : RpcError(CodeOf(refusal.reason), Refusal::kReasonNames[refusal.reason], refusal.what()) {
  pool = refusal.pool;
  retry_delay = refusal.retry_delay;
}

RpcError CurrentError() {
  try {
    throw;
  } catch (const RpcError& error) {
    return error;
  } catch (const ClientGone&) {
    return {grpc::CANCELLED, "CANCELLED", "the client has gone"};
  } catch (const ServerStopping&) {
    return RpcError({Refusal::Reason::kShuttingDown, "the server is stopping; call again later"});
  } catch (...) {
    return RpcError(CurrentRefusal());
  }
}

grpc::Status ToStatus(const RpcError& error) {
  v1::Status status;
  status.set_code(error.code);
  status.set_message(FitForTrailers(error.what()));
  v1::ErrorInfo info;
  info.set_reason(std::string(error.reason));
  info.set_domain("cleave");
  if (!error.pool.empty()) (*info.mutable_metadata())["pool"] = error.pool;
  AddDetail(status, "ErrorInfo", info);
  if (error.retry_delay.count() > 0) {
    v1::RetryInfo retry;
    Fill(*retry.mutable_retry_delay(), error.retry_delay);
    AddDetail(status, "RetryInfo", retry);
  }
  return {error.code, status.message(), status.SerializeAsString()};
}

void Fill(v1::Refusal& out, const RpcError& error) {
  out.set_code(error.code);
  out.set_reason(std::string(error.reason));
  out.set_message(error.what());
  if (error.retry_delay.count() > 0) Fill(*out.mutable_retry_delay(), error.retry_delay);
}

}  // namespace cleave::rpc
