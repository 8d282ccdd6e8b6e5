#pragma once

#include <chrono>
#include <string>

namespace cleave {

struct PostgresConfig {
  // A libpq connection string or URI. It may hold a password, so it is never shown.
  std::string connection;
  // How long after a node falls silent its jobs go to others.
  std::chrono::nanoseconds lease = std::chrono::seconds(15);

  bool operator==(const PostgresConfig&) const = default;
};

}  // namespace cleave
