#include "client/library/job_encoder.h"

#include <algorithm>
#include <cstdint>

#include <google/protobuf/io/coded_stream.h>

#include "cleave/client/error.h"
#include "client/library/messages.h"

namespace cleave::client {
namespace {

using google::protobuf::io::CodedOutputStream;

// Every field here has a number below 16, so its tag is one byte.
constexpr uint8_t VarintTag(int field) { return field << 3; }
constexpr uint8_t BytesTag(int field) { return field << 3 | 2; }

size_t FieldSize(size_t length) { return 1 + CodedOutputStream::VarintSize64(length) + length; }

uint8_t* WriteHeader(int field, size_t length, uint8_t* out) {
  *out = BytesTag(field);
  return CodedOutputStream::WriteVarint64ToArray(length, out + 1);
}

uint8_t* WriteBytes(std::string_view bytes, uint8_t* out) {
  return std::copy_n(reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size(), out);
}

}  // namespace

size_t JobEncoder::Prepare(const JobSpec& spec, std::string_view input, std::string_view request_id,
                           bool wait) {
  // gRPC would end the call, and every job on it, for a message past its limit.
  constexpr size_t kLargestSpec = 1 << 20;
  if (spec_ != spec) {
    v1::JobSpec message;
    Encode(spec, message);
    if (message.ByteSizeLong() > kLargestSpec) {
      throw InvalidRequest("the job's parameters and labels are too large");
    }
    encoded_spec_ = message.SerializeAsString();
    spec_ = spec;
  }
  input_ = input;
  request_id_ = request_id;
  wait_ = wait;
  return FieldSize(spec_size()) + 2;
}

size_t JobEncoder::spec_size() const {
  return encoded_spec_.size() + FieldSize(input_.size()) +
         (request_id_.empty() ? 0 : FieldSize(request_id_.size()));
}

void JobEncoder::Write(char* bytes) const {
  auto* out = reinterpret_cast<uint8_t*>(bytes);
  *out++ = VarintTag(v1::StreamJobsRequest::kWaitFieldNumber);
  *out++ = wait_ ? 1 : 0;
  out = WriteBytes(encoded_spec_,
                   WriteHeader(v1::StreamJobsRequest::kSpecsFieldNumber, spec_size(), out));
  out = WriteBytes(input_, WriteHeader(v1::JobSpec::kInputFieldNumber, input_.size(), out));
  if (request_id_.empty()) return;
  WriteBytes(request_id_, WriteHeader(v1::JobSpec::kRequestIdFieldNumber, request_id_.size(), out));
}

}  // namespace cleave::client
