// This node's lease, and the jobs that it holds under it. For the writer's thread.
#pragma once

#include <cstdint>
#include <unordered_set>
#include <vector>

#include "server/store/postgres/connection.h"

namespace cleave::postgres {

class Lease {
 public:
  Lease(Connection& db, Duration length);
  // Frees every job at once, if the database can be reached.
  ~Lease();

  // What marks a job as this node's. Throws while there is no lease.
  int64_t node() const;
  size_t nodes() const { return nodes_; }

  // For each job that a statement is known to have given to this node, or taken from it.
  void Hold(JobId id) { held_.insert(id); }
  void Drop(JobId id) { held_.erase(id); }

  // As Sharing::KeepLease.
  std::vector<JobId> Keep() noexcept;

 private:
  void Begin();
  bool Renew();
  void Note(Deadline asked);
  void Forfeit(std::vector<JobId>& lost);
  void Reconcile(std::vector<JobId>& lost);
  void Reap();

  Connection& db_;
  const Duration length_;
  int64_t node_ = 0;
  bool valid_ = false;
  size_t nodes_ = 1;
  std::unordered_set<JobId> held_;
  // By this node's clock, and well before the database's says so.
  Deadline ends_;
  Deadline next_renewal_;
  Deadline next_reconciliation_;
};

}  // namespace cleave::postgres
