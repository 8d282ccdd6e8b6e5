// A parsed command line. Each command reads only the fields that its own options set.
#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cleave/client/client.h"

namespace cleave::client {

enum ExitStatus : int {
  kExitSuccess = 0,
  kExitJobFailed = 1,
  kExitBadUsage = 2,
  kExitOverloaded = 3,
  kExitNoServer = 4,
};

inline constexpr std::array<std::string_view, 6> kPoolSettings = {
    "core_threads", "max_threads", "parallelism", "keep_alive", "queue_capacity", "rejection"};

struct Arguments {
  Options connection;
  bool json = false;

  JobSpec spec;
  // The input: `text` if set, else `file`, else standard input.
  std::optional<std::string> text;
  std::optional<std::string> file;
  bool nul_separated = false;
  bool unordered = false;
  bool detach = false;

  std::vector<JobId> ids;
  bool follow = false;

  JobFilter filter;
  size_t limit = 50;

  std::string pool;
  Strings settings;
  std::string directory;

  std::chrono::nanoseconds interval = std::chrono::seconds(1);

  std::chrono::nanoseconds duration = std::chrono::seconds(5);
  size_t concurrency = 256;
  // Jobs a second, or 0 for as many as the server takes.
  uint64_t rate = 0;
  bool durable = false;
};

}  // namespace cleave::client
