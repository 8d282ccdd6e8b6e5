#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "server/config/rpc_config.h"
#include "server/jobs/stats.h"

namespace cleave {

// What a scrape shows, apart from the process's own figures.
struct DaemonStats {
  struct Rpcs {
    std::string method;
    std::string code;
    uint64_t count = 0;
  };

  std::string version;
  EngineStats engine;
  bool accepting_jobs = false;
  std::vector<Rpcs> rpcs;
  bool last_reload_successful = false;
  uint64_t dropped_log_lines = 0;
};

// Serves /metrics over HTTP until the process ends. A process has one.
class MetricsServer {
 public:
  // Takes the address, or throws. Nothing is shown until Publish.
  explicit MetricsServer(const ListenAddress& address);

  // `source` is called for each scrape, on the server's threads, and must not block. Destroying the
  // result waits for a scrape in progress.
  [[nodiscard]] std::shared_ptr<void> Publish(std::function<DaemonStats()> source);

  // HOST:PORT, with the port that was really taken.
  const std::string& address() const { return address_; }

 private:
  std::string address_;
};

}  // namespace cleave
