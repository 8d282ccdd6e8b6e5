#include "client/library/job_encoder.h"

#include "cleave/client/error.h"
#include "client/library/messages.h"
#include "util/wire.h"

namespace cleave::client {

std::string JobEncoder::Start(bool wait) {
  v1::StreamJobsRequest request;
  request.set_wait(wait);
  return request.SerializeAsString();
}

void JobEncoder::SetSpec(const JobSpec& spec) {
  // gRPC would end the call, and every job on it, for a message past its limit.
  constexpr size_t kLargestSpec = 1 << 20;
  if (spec_ == spec) return;
  v1::JobSpec message;
  Encode(spec, message);
  if (message.ByteSizeLong() > kLargestSpec) {
    throw InvalidRequest("the job's parameters and labels are too large");
  }
  encoded_spec_ = message.SerializeAsString();
  spec_ = spec;
}

void JobEncoder::Append(std::string_view input, std::string_view request_id,
                        std::string& request) const {
  const size_t size = encoded_spec_.size() + wire::BytesSize(input.size()) +
                      (request_id.empty() ? 0 : wire::BytesSize(request_id.size()));
  wire::Writer out(request, wire::BytesSize(size));
  out.Header(v1::StreamJobsRequest::kSpecsFieldNumber, size);
  out.Encoded(encoded_spec_);
  out.Bytes(v1::JobSpec::kInputFieldNumber, input);
  if (!request_id.empty()) out.Bytes(v1::JobSpec::kRequestIdFieldNumber, request_id);
}

}  // namespace cleave::client
