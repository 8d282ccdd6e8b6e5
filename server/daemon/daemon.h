#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <string>

#include "server/daemon/flags.h"
#include "server/daemon/log.h"
#include "server/daemon/setup.h"
#include "server/daemon/signals.h"
#include "server/jobs/engine.h"
#include "server/metrics/metrics_server.h"
#include "server/rpc/server.h"

namespace cleave {

// Joins the store, the engine, the API and the metrics, and runs them from start to stop.
// For one thread; scrapes read it from theirs.
class Daemon {
 public:
  // Starts serving, or throws.
  Daemon(Flags flags, Setup setup, Log& log);

  // Reloads on request. Returns when a request to stop has been carried out.
  void Run(Signals& signals);

 private:
  void Reload();
  void Apply(Setup next);
  void Stop(Signals& signals);
  std::string Status() const;
  DaemonStats Stats() const;

  const Flags flags_;
  const Config started_with_;
  Setup setup_;
  Log& log_;
  std::atomic<bool> last_reload_successful_ = true;

  // Destroyed from the last to the first, so each outlives those that use it.
  std::unique_ptr<Store> store_;
  std::optional<MetricsServer> metrics_;
  std::optional<Engine> engine_;
  std::optional<RpcServer> rpc_;
  std::shared_ptr<void> published_stats_;
};

}  // namespace cleave
