// What a store adds when several nodes share it. For the writer's thread.
//
// A node holds its jobs under a lease. When that runs out in the store, its running jobs become due
// and the others free. Nodes do not talk to each other: each polls the store.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "server/jobs/record.h"

namespace cleave {

class Sharing {
 public:
  struct Seen {
    JobId id = 0;
    int64_t revision = 0;
  };

  // Called many times a second, also while the store fails. Renews the lease when that is due, and
  // returns, each once, the jobs that this node held and no longer does: those that another node
  // has seized, or all of them if the lease could not be renewed. That is known here before any
  // other node can take them, and the node then carries on under a new lease.
  virtual std::vector<JobId> KeepLease() noexcept = 0;
  // How many nodes, this one included, had a lease when it was last renewed.
  virtual size_t nodes() const = 0;

  // As Get returns them, the jobs whose revision is not the one seen. One that is gone has no spec.
  virtual std::vector<JobRecord> Changed(std::span<const Seen> jobs) = 0;

  // Takes those of these jobs that are free and unfinished.
  virtual std::vector<JobRecord> ClaimFree(std::span<const JobId> ids) = 0;
  // Takes what discard_oldest evicts from a backlog: the lowest ids, of the lowest priority if
  // asked.
  virtual std::vector<JobRecord> ClaimVictims(std::string_view pool, bool by_priority,
                                              size_t limit) = 0;

 protected:
  ~Sharing() = default;
};

}  // namespace cleave
