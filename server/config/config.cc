#include "server/config/config.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "server/config/kind_reader.h"
#include "server/config/pool_reader.h"
#include "server/config/setting.h"

namespace cleave {
namespace {

std::vector<ListenAddress> ReadListen(const Setting& list) {
  std::vector<ListenAddress> addresses;
  for (const Setting& item : list.Items()) {
    ListenAddress address = item.Checked([&] { return ParseListenAddress(item.Text()); });
    if (address.transport == Transport::kUnix) address.host = item.Folder() / address.host;
    const bool any_port = address.transport != Transport::kUnix && address.port == 0;
    if (!any_port && std::ranges::count(addresses, address) > 0) {
      item.Fail(Quote(item.Text()) + " is listed twice");
    }
    addresses.push_back(std::move(address));
  }
  return addresses;
}

void ReadTls(const Setting& section, TlsConfig& tls) {
  section.Read({
      {"cert", [&](const Setting& s) { tls.cert = s.Path(); }},
      {"key", [&](const Setting& s) { tls.key = s.Path(); }},
      {"client_ca", [&](const Setting& s) { tls.client_ca = s.Path(); }},
  });
}

void ReadAuth(const Setting& section, AuthConfig& auth) {
  section.Read({
      {"submit_tokens", [&](const Setting& s) { auth.submit_tokens = s.Path(); }},
      {"admin_tokens", [&](const Setting& s) { auth.admin_tokens = s.Path(); }},
      {"admin_clients",
       [&](const Setting& s) {
         for (const Setting& name : s.Items()) auth.admin_clients.push_back(name.Text());
       }},
      {"anonymous", [&](const Setting& s) { auth.anonymous = s.Choice(kRoleNames); }},
  });
}

void ReadLog(const Setting& section, LogConfig& log) {
  section.Read({
      {"format", [&](const Setting& s) { log.format = s.Choice(kLogFormatNames); }},
      {"level", [&](const Setting& s) { log.level = s.Choice(kLogLevelNames); }},
  });
}

std::optional<PostgresConfig> ReadStore(const Setting& section) {
  std::optional<PostgresConfig> postgres;
  section.Read({
      {"postgres", [&](const Setting& s) { postgres = PostgresConfig{s.Text()}; }},
      {"lease",
       [&](const Setting& s) {
         if (!postgres) s.Fail("only a postgres store has a lease");
         postgres->lease = s.Duration();
         if (postgres->lease < std::chrono::seconds(1) || postgres->lease > std::chrono::hours(1)) {
           s.Fail("must be from 1s to 1h");
         }
       }},
  });
  return postgres;
}

void ReadLimits(const Setting& section, JobLimits& jobs, RpcLimits& rpc) {
  constexpr uint64_t kMost = 1'000'000'000;
  section.Read({
      {"input_size", [&](const Setting& s) { jobs.input_size = s.Size(1); }},
      {"output_size", [&](const Setting& s) { jobs.output_size = s.Size(1); }},
      {"batch_items", [&](const Setting& s) { jobs.batch_items = s.Count(1, kMost); }},
      {"log_size", [&](const Setting& s) { jobs.log_size = s.Size(2); }},
      {"min_free_disk", [&](const Setting& s) { jobs.min_free_disk = s.Size(); }},
      {"connections", [&](const Setting& s) { rpc.connections = s.Count(1, kMost); }},
      {"calls", [&](const Setting& s) { rpc.calls = s.Count(1, kMost); }},
      {"uploads", [&](const Setting& s) { rpc.uploads = s.Count(1, kMost); }},
      {"reply_buffer", [&](const Setting& s) { rpc.reply_buffer = s.Size(1); }},
  });
}

}  // namespace

std::optional<ListenAddress> ParseMetricsAddress(std::string_view text) {
  if (FindChoice(text, std::array<std::string_view, 1>{"off"})) return std::nullopt;
  try {
    // The HTTP server would take a comma for the start of another address.
    ListenAddress address = ParseListenAddress(text);
    if (address.transport == Transport::kTls && text.find(',') == text.npos) return address;
  } catch (const std::invalid_argument&) {  // NOLINT(bugprone-empty-catch): it names other forms.
  }
  throw std::invalid_argument(Quote(text) + " is not HOST:PORT, such as 127.0.0.1:7071, or off");
}

Config DefaultConfig(std::vector<KindConfig> built_in_kinds) {
  return {.pools = DefaultPools(), .kinds = std::move(built_in_kinds)};
}

Config ReadConfig(const std::filesystem::path& file, Config config) {
  Setting::Load(file).Read({
      {"listen", [&](const Setting& s) { config.rpc.listen = ReadListen(s); }},
      {"tls", [&](const Setting& s) { ReadTls(s, config.rpc.tls); }},
      {"auth", [&](const Setting& s) { ReadAuth(s, config.rpc.auth); }},
      {"metrics_listen",
       [&](const Setting& s) {
         config.metrics_listen = s.Checked([&] { return ParseMetricsAddress(s.Text()); });
       }},
      {"log", [&](const Setting& s) { ReadLog(s, config.log); }},
      {"store", [&](const Setting& s) { config.postgres = ReadStore(s); }},
      {"retention", [&](const Setting& s) { config.jobs.retention = s.PositiveDuration(); }},
      {"retry_delay", [&](const Setting& s) { config.jobs.retry_delay = s.Duration(); }},
      {"shutdown_grace", [&](const Setting& s) { config.shutdown_grace = s.Duration(); }},
      {"limits", [&](const Setting& s) { ReadLimits(s, config.jobs.limits, config.rpc.limits); }},
      {"pools", [&](const Setting& s) { ReadPools(s, config.pools); }},
      {"kinds", [&](const Setting& s) { ReadKinds(s, config.pools, config.kinds); }},
  });
  return config;
}

}  // namespace cleave
