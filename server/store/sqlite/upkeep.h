// Removing jobs and giving their space back, a few milliseconds at a time.
#pragma once

#include <cstdint>
#include <map>

#include "server/jobs/record.h"
#include "server/store/blob_folder.h"
#include "server/store/sqlite/database.h"

namespace cleave::sqlite {

// Gathers, for each block, the earliest end among the jobs that one commit finishes.
class ExpiryWriter {
 public:
  void Add(const JobRecord& job);
  void Flush(Connection& db) const;

 private:
  std::map<int64_t, Time> earliest_end_;
};

// Has retention look at this job's block again.
void ReviewExpiry(Connection& db, JobId id);

// As StoreWriter::Delete and Tidy.
void DeleteJob(Database& database, BlobFolder& blobs, JobId id);
bool Tidy(Database& database, BlobFolder& blobs, Time cutoff);

}  // namespace cleave::sqlite
