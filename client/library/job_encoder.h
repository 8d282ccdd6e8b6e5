// Encodes jobs as the fields of a StreamJobsRequest. They mostly come in runs with one spec, so
// that is encoded once, and only the fields that differ are written for each job.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "cleave/client/job.h"

namespace cleave::client {

class JobEncoder {
 public:
  // What a request begins with.
  static std::string Start(bool wait);

  // Throws InvalidRequest, and then keeps the spec that it had.
  void SetSpec(const JobSpec& spec);
  const JobSpec& spec() const { return *spec_; }
  // `request_id` is empty unless it stands in for the spec's.
  void Append(std::string_view input, std::string_view request_id, std::string& request) const;

 private:
  std::optional<JobSpec> spec_;
  std::string encoded_spec_;
};

}  // namespace cleave::client
