// Large inputs and outputs, in rows of 1 MiB. For any thread.
#pragma once

#include <cstdint>
#include <filesystem>
#include <mutex>
#include <unordered_set>
#include <vector>

#include "server/store/postgres/connection.h"

namespace cleave::postgres {

class Blobs {
 public:
  // Loaded blobs are copied to `folder`, which is emptied.
  Blobs(Server& server, std::filesystem::path folder);
  // Gives up the blobs that no commit has referred to.
  ~Blobs();

  // As in Store.
  void Save(Bytes& bytes);
  void Load(Bytes& bytes);
  void Discard(const Bytes& bytes);
  // A commit refers to the blob.
  void Keep(const Bytes& bytes);

  // Removes a little of what nothing refers to, and returns whether it found any.
  bool Purge(Connection& db);

 private:
  static void Doom(Connection& db, const std::vector<int64_t>& blobs);

  Server& server_;
  const std::filesystem::path folder_;

  std::mutex mutex_;
  std::unordered_set<int64_t> pending_;
  std::vector<int64_t> discarded_;
};

}  // namespace cleave::postgres
