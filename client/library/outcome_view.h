// The outcomes of a StreamJobsResponse, read in place so that an output is copied only once.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "cleave/client/job.h"
#include "cleave/v1/jobs.pb.h"

namespace cleave::client {

// The fields of v1::Outcome. Those that are messages are encoded, and empty when unset.
struct OutcomeView {
  // Whether the output was too large to come with it.
  bool lacks_output() const { return output.size() < output_size; }
  // These two throw Error.
  Result ToResult() const;
  v1::Refusal ToRefusal() const;

  uint64_t index = 0;
  std::string_view id;
  uint64_t state = 0;
  std::string_view output;
  uint64_t output_size = 0;
  std::string_view failure;
  std::string_view refusal;
};

// Replaces `outcomes`. Throws Error.
void ReadOutcomes(std::string_view response, std::vector<OutcomeView>& outcomes);

}  // namespace cleave::client
