// Encodes one job as a StreamJobsRequest. Such encodings, joined together, parse as one request
// with all of the jobs.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "cleave/client/job.h"

namespace cleave::client {

// Jobs mostly come in runs with one spec, so that is encoded once, and only the fields that differ
// are written for each job.
class JobEncoder {
 public:
  // Returns the size of the encoding. The views must stay valid until Write, and `request_id` is
  // empty unless it stands in for the spec's. Throws InvalidRequest.
  size_t Prepare(const JobSpec& spec, std::string_view input, std::string_view request_id,
                 bool wait);
  void Write(char* bytes) const;

 private:
  size_t spec_size() const;

  std::optional<JobSpec> spec_;
  std::string encoded_spec_;
  std::string_view input_;
  std::string_view request_id_;
  bool wait_ = false;
};

}  // namespace cleave::client
