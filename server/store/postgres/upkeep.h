// Removing jobs, and keeping the tables lean. For the writer's thread.
#pragma once

#include <atomic>
#include <cstdint>

#include "cleave/base/thread.h"
#include "server/store/postgres/blobs.h"

namespace cleave::postgres {

class Upkeep {
 public:
  Upkeep(Server& server, Connection& db, Blobs& blobs) : server_(server), db_(db), blobs_(blobs) {}

  // So that upkeep can keep pace: jobs added, and rows of `unfinished` changed.
  void Count(uint64_t added, uint64_t rescheduled) {
    added_ += added;
    rescheduled_ += rescheduled;
  }

  // As in StoreWriter.
  void Delete(JobId id);
  bool Tidy(Time cutoff);

 private:
  // Returns how many went: a job that another depends on stays.
  int64_t Remove(const std::vector<JobId>& locked);
  // These return whether there may be more to do.
  bool Expire(Time cutoff);
  bool RemoveSpentParts();
  bool PurgeBulk();
  void MergeCounts();
  void Vacuum();

  Server& server_;
  Connection& db_;
  Blobs& blobs_;
  uint64_t added_ = 0;
  uint64_t rescheduled_ = 0;
  // Where this pass of Expire goes on, past the index entries that it has emptied.
  Time expired_to_;
  std::atomic<bool> vacuuming_ = false;
  Thread vacuum_;
};

}  // namespace cleave::postgres
