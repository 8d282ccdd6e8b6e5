// A short file of synced entries that is written over and over. Writing over old blocks changes
// none of the file system's own records, which halves the time of a sync.
//
// Each pass through the file has a seal: a random number that seeds its checksums. Without the seal
// an entry is noise, so starting anew needs no write, and no job's bytes can pose as an entry.
// For one thread at a time.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "util/file.h"

namespace cleave::sqlite {

using Seal = int64_t;

class DaybookFile {
 public:
  // Creates the file if there is none. It starts out closed.
  explicit DaybookFile(const std::filesystem::path& data_dir);

  // The entries of that pass, up to one that a crash cut short.
  std::vector<std::string> Read(Seal seal) const;

  // Returns once the entry is synced. False if the file is closed or full, or if writing fails:
  // that closes it, and the entry may or may not be there. The first such failure is logged.
  bool TryAppend(std::string_view entry);

  // Whether it is open, and has had nothing written since.
  bool blank() const { return seal_ && end_ == 0; }
  uint64_t capacity() const { return capacity_; }
  void Open(Seal seal);
  void Close() { seal_.reset(); }

 private:
  const std::filesystem::path path_;
  const Fd file_;
  const uint64_t capacity_;
  std::optional<Seal> seal_;
  uint64_t end_ = 0;
  bool has_failed_ = false;
  std::string buffer_;
};

}  // namespace cleave::sqlite
