#pragma once

#include <filesystem>
#include <fstream>

#include "tests/bench/harness/program.h"
#include "tests/bench/harness/row.h"

namespace cleave::bench {

// Writes 40 MB of English to a file in `folder`, and returns its path.
inline std::filesystem::path SaveDictionary(const std::filesystem::path& folder) {
  constexpr const char* kPacked = "/usr/share/dictd/gcide.dict.dz";
  if (!std::filesystem::exists(kPacked)) throw MissingPeer("dict-gcide is not installed");
  std::filesystem::path path = folder / "gcide.txt";
  std::ofstream(path) << RunProgram({"gzip", "-d"}, kPacked);
  return path;
}

}  // namespace cleave::bench
