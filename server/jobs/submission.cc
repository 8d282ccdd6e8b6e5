#include "server/jobs/submission.h"

#include <utility>

#include <fmt/core.h>

#include "server/jobs/request.h"

namespace cleave {
namespace {

std::string DependencyReason(const JobSpec& spec) {
  const std::vector<JobId> ids = spec.dependencies();
  return ids.size() == 1 ? fmt::format("job {}", ids[0])
                         : fmt::format("job {} and {} more", ids[0], ids.size() - 1);
}

}  // namespace

Submission SubmissionOf(const JobSpec& spec, const JobView& job) {
  Submission submission{.spec = spec, .input = Bytes::From(std::string(job.input))};
  submission.spec.request_id = job.request_id;
  return submission;
}

PackedJobs::PackedJobs(std::span<const JobView> jobs) : jobs_(jobs.begin(), jobs.end()) {
  size_t size = 0;
  for (const JobView& job : jobs) size += job.input.size() + job.request_id.size();
  bytes_ = std::make_unique_for_overwrite<char[]>(size);
  char* at = bytes_.get();
  for (JobView& job : jobs_) {
    for (std::string_view* view : {&job.input, &job.request_id}) {
      *view = {at, view->copy(at, view->size())};
      at += view->size();
    }
  }
}

JobRecord NewRecord(Submission& submission, const std::string& pool, Time now,
                    std::shared_ptr<const JobSpec>& latest) {
  JobSpec& spec = submission.spec;
  JobRecord record{.input = std::move(submission.input)};
  if (!spec.ephemeral && !spec.request_id.empty()) {
    spec.fingerprint = Fingerprint(spec, record.input);
  }
  spec.pool = pool;
  record.status.create_time = now;
  record.status.progress.total = spec.item_count;
  if (spec.has_dependencies()) {
    record.status.state = State::kWaiting;
    record.status.wait_reason = DependencyReason(spec);
  }
  if (!latest || *latest != spec) latest = std::make_shared<const JobSpec>(std::move(spec));
  record.spec = latest;
  return record;
}

}  // namespace cleave
