// Between the library's values and the API's messages.
#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include "cleave/client/job.h"
#include "cleave/client/server.h"
#include "cleave/v1/jobs.pb.h"
#include "cleave/v1/pools.pb.h"

namespace cleave::client {

// The most input or items that one message carries.
inline constexpr size_t kMessageBytes = 512 << 10;

// Returns `text`, or throws InvalidRequest if the server would be unable to parse a message with
// it.
std::string Text(std::string text, std::string_view what);

// These fill in a message that is clear, and throw InvalidRequest.
void Encode(std::chrono::nanoseconds duration, google::protobuf::Duration& message);
void Encode(const JobSpec& spec, v1::JobSpec& message);
void Encode(const JobFilter& filter, v1::ListJobsRequest& message);
void Encode(const PoolChange& change, v1::UpdatePoolRequest& message);

std::chrono::nanoseconds Decode(const google::protobuf::Duration& message);
// Takes a v1::JobState.
State DecodeState(uint64_t state);
Failure Decode(const v1::Failure& message);
Job Decode(const v1::Job& message);
Kind Decode(const v1::Kind& message);
Pool Decode(const v1::Pool& message);

// These move the output from the message.
ItemResult TakeItem(v1::ItemResult& message);
Result TakeResult(v1::Job& message);

}  // namespace cleave::client
