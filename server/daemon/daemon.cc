#include "server/daemon/daemon.h"

#include <algorithm>
#include <cstdlib>
#include <thread>
#include <utility>

#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include "server/daemon/changes.h"
#include "server/daemon/data_folder.h"
#include "server/daemon/resources.h"
#include "server/daemon/systemd.h"
#include "server/rpc/transport/listening_socket.h"
#include "server/store/postgres_store.h"
#include "server/store/sqlite_store.h"
#include "util/data_dir.h"
#include "util/units.h"

namespace cleave {
namespace {

constexpr auto kUpkeepInterval = std::chrono::seconds(5);

}  // namespace

Daemon::Daemon(Flags flags, Setup setup, Log& log)
    : flags_(std::move(flags)), started_with_(setup.config), setup_(std::move(setup)), log_(log) {
  const Config& config = setup_.config;
  const auto data_dir = absolute(flags_.data_dir.empty() ? DefaultDataDir() : flags_.data_dir);
  PrepareDataFolder(data_dir);
  store_ =
      config.postgres ? OpenPostgresStore(*config.postgres, data_dir) : OpenSqliteStore(data_dir);

  // The engine starts stored jobs at once, so an address in use must come to light before it does.
  for (const ListenAddress& address : config.rpc.listen) rpc::ListeningSocket::Open(address);
  if (config.metrics_listen) metrics_.emplace(*config.metrics_listen);

  engine_.emplace(setup_.engine, *store_, ResetScratchFolder(data_dir));
  rpc_.emplace(config.rpc, data_dir, *engine_);
  if (metrics_) published_stats_ = metrics_->Publish([this] { return Stats(); });
}

void Daemon::Run(Signals& signals) {
  HeapTrimmer heap;
  for (const PoolConfig& pool : setup_.config.pools) {
    spdlog::info("pool {}: {}", Quote(pool.executor.name), Describe(pool));
  }
  spdlog::info("cleaved {} is {}", CLEAVE_VERSION, Status());
  NotifyReady(Status());
  while (true) {
    switch (signals.Wait(kUpkeepInterval)) {
      case Signals::Request::kNone:
        heap.Trim();
        break;
      case Signals::Request::kReload:
        Reload();
        break;
      case Signals::Request::kStop:
        return Stop(signals);
    }
  }
}

void Daemon::Reload() {
  NotifyReloading();
  try {
    Apply(LoadSetup(flags_, setup_));
    last_reload_successful_ = true;
    NotifyReady(Status());
  } catch (const std::exception& error) {
    last_reload_successful_ = false;
    spdlog::error("reload refused, nothing changed: {}", error.what());
    NotifyReady(fmt::format("{}; reload refused: {}", Status(), error.what()));
  }
}

void Daemon::Apply(Setup next) {
  rpc_->Reload(next.config.rpc, [&] { engine_->Reconfigure(next.engine); });
  log_.Configure(next.config.log);
  for (const std::string& line : DescribeReload(setup_.config, next.config)) {
    spdlog::info("reload: {}", line);
  }
  for (const std::string_view key : KeysNeedingRestart(started_with_, next.config)) {
    spdlog::warn("reload: the change to {} needs a restart", key);
  }
  spdlog::info("reloaded the configuration and the credentials");
  setup_ = std::move(next);
}

void Daemon::Stop(Signals& signals) {
  NotifyStopping();
  const auto grace = setup_.config.shutdown_grace;
  spdlog::info("stopping: accepted jobs have {} to finish; signal again to cut that short",
               FormatDuration(grace));
  std::stop_source hurry;
  const std::jthread watcher([&](const std::stop_token& stopped) {
    while (!stopped.stop_requested()) {
      if (signals.Wait(kUpkeepInterval, stopped) == Signals::Request::kStop) hurry.request_stop();
    }
  });
  engine_->Drain(grace, hurry.get_token());
  rpc_->Stop();
  if (std::ranges::any_of(engine_->Stats().pools, &PoolStats::running)) {
    // Destroying the engine would wait for their threads. The store takes this as a crash.
    spdlog::error("exiting with jobs still running");
    log_.Close();
    std::_Exit(EXIT_FAILURE);
  }
  spdlog::info("stopped");
}

std::string Daemon::Status() const {
  return fmt::format("listening on {}{}", fmt::join(rpc_->addresses(), ", "),
                     metrics_ ? "; metrics on " + metrics_->address() : "");
}

DaemonStats Daemon::Stats() const {
  DaemonStats stats{.version = CLEAVE_VERSION,
                    .engine = engine_->Stats(),
                    .accepting_jobs = !engine_->problem(),
                    .last_reload_successful = last_reload_successful_,
                    .dropped_log_lines = log_.dropped_lines()};
  for (const auto& [method, code, calls] : rpc_->counts()) {
    stats.rpcs.push_back({std::string(method), std::string(code), calls});
  }
  return stats;
}

}  // namespace cleave
