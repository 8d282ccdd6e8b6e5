// Between the API's messages and the engine's values. What a client got wrong is thrown as
// std::invalid_argument.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

#include "cleave/v1/jobs.pb.h"
#include "server/jobs/record.h"
#include "util/text.h"

namespace cleave::rpc {

// The API's enums are the engine's, after UNSPECIFIED.
template <typename Wire, typename Enum>
Wire ToWire(Enum value) {
  return static_cast<Wire>(static_cast<int>(value) + 1);
}

template <typename Enum, size_t kCount>
Enum FromWire(int value, std::string_view field, const EnumNames<Enum, kCount>& names) {
  if (value < 1 || value > static_cast<int>(kCount)) {
    throw std::invalid_argument(UnknownChoice(field, std::to_string(value), names.names));
  }
  return static_cast<Enum>(value - 1);
}

JobId ParseJobId(std::string_view text);
std::chrono::nanoseconds ParseDuration(const google::protobuf::Duration& duration,
                                       std::string_view field);
// All but the input.
void Parse(const v1::JobSpec& in, JobSpec& out);

void Fill(google::protobuf::Duration& out, std::chrono::nanoseconds duration);
// Without the output.
void Fill(v1::Job& out, const JobRecord& job);
// These have the output if it is small, and throw kLimitExceeded for the large output of an
// ephemeral job, which could never be read.
v1::Job JobWithOutput(const JobRecord& job);
void Fill(v1::Outcome& out, const JobRecord& job);

}  // namespace cleave::rpc
