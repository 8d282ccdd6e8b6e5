// Jobs as they come in.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "server/jobs/listener.h"

namespace cleave {

struct Submission {
  JobSpec spec;
  // A large one, unless the job is ephemeral, has been through Engine::Save.
  Bytes input;
  Reply reply;
};

// What sets a job apart from others that came with the same spec.
struct JobView {
  uint64_t tag = 0;
  std::string_view input;
  std::string_view request_id;
};

// For an input of at most kMemoryLimit. The reply is left empty.
Submission SubmissionOf(const JobSpec& spec, const JobView& job);

// Views with a copy of what they point to, in one piece.
class PackedJobs {
 public:
  explicit PackedJobs(std::span<const JobView> jobs);

  size_t size() const { return jobs_.size(); }
  const JobView& operator[](size_t index) const { return jobs_[index]; }

 private:
  std::unique_ptr<char[]> bytes_;
  std::vector<JobView> jobs_;
};

// Moves from `submission`, but for its reply. Jobs mostly come in runs with one spec, and share it:
// `latest` is that of the job before.
JobRecord NewRecord(Submission& submission, const std::string& pool, Time now,
                    std::shared_ptr<const JobSpec>& latest);

}  // namespace cleave
