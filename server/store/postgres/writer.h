#pragma once

#include "server/jobs/store.h"
#include "server/store/postgres/lease.h"
#include "server/store/postgres/upkeep.h"

namespace cleave::postgres {

class Writer final : public StoreWriter, public Sharing {
 public:
  // The schema must be there.
  Writer(Server& server, Blobs& blobs)
      : db_(server),
        blobs_(blobs),
        lease_(db_, server.config().lease),
        upkeep_(server, db_, blobs) {}

  std::vector<JobId> ReserveIds(size_t count) override;
  std::vector<std::optional<JobRecord>> FindRequests(
      std::span<const std::string_view> request_ids) override;
  std::vector<JobId> Commit(std::span<const JobWrite> writes) override;
  std::vector<JobRecord> Claim(const ClaimRequest& request) override;
  std::vector<JobRecord> ClaimDue(Time now, size_t limit) override;
  std::optional<JobRecord> Seize(JobId id) override;
  void Unpark() override;
  std::vector<Backlog> Backlogs() override;
  void Delete(JobId id) override { upkeep_.Delete(id); }
  bool Tidy(Time cutoff) override { return upkeep_.Tidy(cutoff); }
  void SetPaused(std::string_view pool, bool paused) override;
  std::vector<std::string> PausedPools() override;
  Sharing* sharing() override { return this; }

  std::vector<JobId> KeepLease() noexcept override { return lease_.Keep(); }
  size_t nodes() const override { return lease_.nodes(); }
  std::vector<JobRecord> Changed(std::span<const Seen> jobs) override;
  std::vector<JobRecord> ClaimFree(std::span<const JobId> ids) override;
  std::vector<JobRecord> ClaimVictims(std::string_view pool, bool by_priority,
                                      size_t limit) override;

 private:
  // Runs a statement that TakeSql made.
  std::vector<JobRecord> Take(const std::string& sql, std::initializer_list<Value> parameters) {
    return Hold(db_.Run(sql.c_str(), parameters));
  }
  // Reads the jobs that such a statement took.
  std::vector<JobRecord> Hold(const Rows& taken);

  Connection db_;
  Blobs& blobs_;
  Lease lease_;
  Upkeep upkeep_;
};

}  // namespace cleave::postgres
