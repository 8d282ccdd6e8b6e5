// Large inputs and outputs, one file each under blobs/ in the data folder.
//
// A file is synced, with its name, before a commit may refer to it, and is removed only after a
// synced commit has dropped the reference. So a crash leaves orphans at worst, and the first sweeps
// after a start look at every file.
#pragma once

#include <cstdint>
#include <filesystem>
#include <mutex>
#include <shared_mutex>
#include <span>
#include <unordered_set>
#include <vector>

#include "cleave/base/function_ref.h"
#include "cleave/base/time.h"
#include "server/jobs/bytes.h"

namespace cleave {

// For any thread, but one Sweep at a time. Failures are Refusals.
class BlobFolder {
 public:
  explicit BlobFolder(const std::filesystem::path& data_dir);

  // As in Store. A saved blob is pinned until Suspect or Unpin names it.
  void Save(Bytes& bytes);
  void Load(Bytes& bytes) const;

  // A committed row refers to the blob now.
  void Unpin(int64_t blob);
  // Perhaps nothing refers to the blob any longer.
  void Suspect(int64_t blob);
  // Removes suspects that are not `referenced`, and returns whether it ran out of time.
  bool Sweep(FunctionRef<bool(int64_t)> referenced, Deadline deadline);

  // No blob is removed while this is held.
  std::shared_lock<std::shared_mutex> Freeze() const { return std::shared_lock(sweep_mutex_); }
  // Copies blobs to another data folder, synced.
  void CopyTo(const std::filesystem::path& data_dir, std::span<const int64_t> blobs) const;

 private:
  // 0 when there are none left.
  int64_t NextSuspect();

  const std::filesystem::path blobs_;
  // Second names of loaded blobs, which keep them alive for their readers.
  const std::filesystem::path lent_;

  mutable std::shared_mutex sweep_mutex_;
  std::filesystem::directory_iterator unswept_;

  std::mutex mutex_;
  std::unordered_set<int64_t> pinned_;
  std::vector<int64_t> suspects_;
};

}  // namespace cleave
