#pragma once

#include <filesystem>

#include "cleave/base/function_ref.h"
#include "server/jobs/store.h"
#include "server/store/blob_folder.h"
#include "server/store/sqlite/daybook.h"

namespace cleave::sqlite {

// Gives each call its transaction. The folder's lock makes this process the only node, so whatever
// is held when it starts has lost its holder.
class Writer final : public StoreWriter {
 public:
  Writer(Database& database, Daybook& daybook, BlobFolder& blobs);

  std::vector<JobId> ReserveIds(size_t count) override;
  std::vector<std::optional<JobRecord>> FindRequests(
      std::span<const std::string_view> request_ids) override;
  std::vector<JobId> Commit(std::span<const JobWrite> writes) override;
  std::vector<JobRecord> Claim(const ClaimRequest& request) override;
  std::vector<JobRecord> ClaimDue(Time now, size_t limit) override;
  std::optional<JobRecord> Seize(JobId id) override;
  void Unpark() override;
  std::vector<Backlog> Backlogs() override;
  void Delete(JobId id) override;
  bool Tidy(Time cutoff) override;
  void SetPaused(std::string_view pool, bool paused) override;
  std::vector<std::string> PausedPools() override;

 private:
  // Returns, for each write, whether it was applied.
  std::vector<bool> Apply(std::span<const JobWrite> writes);
  std::vector<JobRecord> TakeAll(FunctionRef<std::vector<JobId>()> choose);

  Database& database_;
  Daybook& daybook_;
  Connection& db_;
  BlobFolder& blobs_;
  JobId last_id_;
};

}  // namespace cleave::sqlite
