// Reads a StreamJobsRequest. Its jobs mostly come in runs that differ only in their inputs and
// request ids, and the rest of such a spec is parsed once. What a client got wrong is thrown as
// std::invalid_argument.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "cleave/v1/job.pb.h"
#include "server/jobs/submission.h"

namespace cleave::rpc {

class SpecReader {
 public:
  SpecReader() = default;
  // `request` must outlive the reader and the jobs that it gives.
  explicit SpecReader(std::string_view request);

  bool wait() const { return wait_; }
  bool done() const { return jobs_left_ == 0; }

  // Needs !done(). Replaces `jobs` with the next ones that are alike, without tags. It stops at
  // `most` of them, and before one that would take their size past `most_bytes`. Returns that size.
  size_t ReadAlike(size_t most, size_t most_bytes, std::vector<JobView>& jobs);
  // What those have in common.
  v1::JobSpec Common() const;

 private:
  std::string_view rest_;
  size_t jobs_left_ = 0;
  bool wait_ = false;
  // The encoded fields of the jobs that were read last.
  std::string common_;
};

}  // namespace cleave::rpc
