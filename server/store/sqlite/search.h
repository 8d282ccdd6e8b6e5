// Listing jobs. The `terms` table names the blocks in which each filter can match.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "server/jobs/store.h"
#include "server/store/sqlite/connection.h"

namespace cleave::sqlite {

// Gathers the terms of one transaction, most of which repeat.
class TermWriter {
 public:
  void Add(const JobWrite& write);
  void Flush(Connection& db);

 private:
  // Hash and block.
  std::vector<std::pair<int64_t, int64_t>> terms_;
  // The last write that added any, with just what its terms come from.
  JobWrite previous_;
};

// As Store::List, within a transaction.
JobPage ListJobs(Connection& db, const JobQuery& query);

}  // namespace cleave::sqlite
