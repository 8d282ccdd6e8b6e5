#include "server/jobs/job_work.h"

#include "server/jobs/piece_run.h"

namespace cleave {

void JobWork::Advance(uint64_t bytes) {
  // A batch counts items instead.
  if (!job_.spec().batch) job_.Advance(bytes, input().size());
}

void JobWork::Spread(std::span<const std::string_view> pieces, PieceTask task) {
  if (nodes() > 1) {
    PieceRun::Run(job_, *this, pieces, task);
  } else {
    Work::Spread(pieces, task);
  }
}

size_t JobWork::nodes() const {
  // A batch spreads its items instead.
  return !job_.spec().batch && Loans::ArePossible(job_) ? job_.services().nodes.load() : 1;
}

std::string JobWork::job_id() const {
  const JobSpec& spec = job_.spec();
  return spec.ephemeral ? "" : std::to_string(spec.part_of != 0 ? spec.part_of : job_.id());
}

}  // namespace cleave
