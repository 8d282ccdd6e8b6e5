#include "server/metrics/metrics_server.h"

#include <stdexcept>
#include <utility>

#include <prometheus/collectable.h>
#include <prometheus/exposer.h>
#include <spdlog/spdlog.h>

#include "server/metrics/engine_metrics.h"
#include "server/metrics/families.h"
#include "server/metrics/process_metrics.h"

namespace cleave {
namespace {

void AddDaemonMetrics(const DaemonStats& stats, Families& out) {
  out.Gauge("cleave_build_info", "Always 1.", 1, {{"version", stats.version}});
  out.Gauge("cleave_accepting_jobs", "0 while new jobs are refused, overload aside.",
            stats.accepting_jobs);
  out.Gauge("cleave_config_last_reload_successful", "0 when the latest SIGHUP was refused.",
            stats.last_reload_successful);
  out.Counter("cleave_log_dropped_lines_total",
              "Log lines lost because standard error was not being read.", stats.dropped_log_lines);
  for (const auto& [method, code, count] : stats.rpcs) {
    out.Counter("cleave_rpcs_total", "Calls that ended.", count,
                {{"method", method}, {"code", code}});
  }
}

// Builds the series afresh for each scrape, so counting shares no lock with Prometheus's registry,
// and a removed pool's series go with it.
class Collector : public prometheus::Collectable {
 public:
  explicit Collector(std::function<DaemonStats()> source) : source_(std::move(source)) {}

  std::vector<prometheus::MetricFamily> Collect() const override {
    Families out;
    try {
      const DaemonStats stats = source_();
      AddEngineMetrics(stats.engine, out);
      AddDaemonMetrics(stats, out);
      AddProcessMetrics(out);
    } catch (const std::exception& error) {
      // The caller is C code, which an exception must not cross.
      spdlog::warn("a scrape is incomplete: {}", error.what());
    }
    return std::move(out).Take();
  }

 private:
  std::function<DaemonStats()> source_;
};

// Never destroyed: its threads take up to two seconds to notice, and every stop would wait.
prometheus::Exposer* the_exposer = nullptr;

prometheus::Exposer* Expose(const std::string& address) {
  try {
    // A silent connection holds a thread until its request times out.
    return new prometheus::Exposer(std::vector<std::string>{
        "listening_ports", address, "num_threads", "4", "request_timeout_ms", "5000"});
  } catch (const std::exception&) {
    throw std::runtime_error(fmt::format(
        "cannot serve metrics on {}: the port is taken or the address is not this machine's; give "
        "--metrics-listen another, or off",
        address));
  }
}

}  // namespace

MetricsServer::MetricsServer(const ListenAddress& address) {
  the_exposer = Expose(FormatListenAddress(address));
  ListenAddress bound = address;
  bound.port = the_exposer->GetListeningPorts().front();
  address_ = FormatListenAddress(bound);
}

std::shared_ptr<void> MetricsServer::Publish(std::function<DaemonStats()> source) {
  auto collector = std::make_shared<Collector>(std::move(source));
  the_exposer->RegisterCollectable(collector);
  return {collector.get(), [collector](void*) { the_exposer->RemoveCollectable(collector); }};
}

}  // namespace cleave
