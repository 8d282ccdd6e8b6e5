// The replies that wait for news of stored jobs. The clerk's.
#pragma once

#include <optional>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "cleave/base/function_ref.h"
#include "server/jobs/listener.h"
#include "server/jobs/sharing.h"

namespace cleave {

class Followers {
 public:
  bool empty() const { return jobs_.empty(); }

  // Tells `reply` of the job as it is in the store, and of later changes, as far as it asks.
  void Follow(const JobRecord& stored, Reply reply);
  // For a reply that knows the job as of `seen`.
  void Add(Sharing::Seen seen, Reply reply);

  void Tell(const JobRecord& record);
  // Tells what other nodes have written about the jobs that are not `held_here`.
  void Poll(Sharing& sharing, FunctionRef<bool(JobId)> held_here);

  void DropGone();
  // Gives this answer to all, now and later.
  void Close(const Refusal& refusal);

 private:
  struct Followed {
    int64_t revision = 0;
    std::vector<Reply> replies;
  };

  absl::flat_hash_map<JobId, Followed> jobs_;
  std::optional<Refusal> closed_;
};

}  // namespace cleave
