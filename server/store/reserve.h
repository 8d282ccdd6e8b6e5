// Disk space set aside in a file, because finishing and deleting jobs need space too.
#pragma once

#include <cstdint>
#include <filesystem>

#include "util/file.h"

namespace cleave {

// For one thread at a time.
class Reserve {
 public:
  explicit Reserve(const std::filesystem::path& data_dir);

  // Gives up a share only, since whatever filled the disk may take the rest. False if none is left.
  bool Spend();
  // Takes back what was spent, if the disk can spare it.
  void Refill();

 private:
  uint64_t held() const;

  const std::filesystem::path path_;
  const Fd file_;
  const uint64_t full_size_;
};

}  // namespace cleave
