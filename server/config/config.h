// The daemon's whole configuration, and reading it from a file.
#pragma once

#include <chrono>
#include <filesystem>
#include <optional>
#include <string_view>
#include <vector>

#include "server/config/job_config.h"
#include "server/config/kind_config.h"
#include "server/config/pool_config.h"
#include "server/config/postgres_config.h"
#include "server/config/rpc_config.h"
#include "util/text.h"

namespace cleave {

enum class LogFormat { kText, kJson };
enum class LogLevel { kDebug, kInfo, kWarning, kError };

inline constexpr EnumNames<LogFormat, 2> kLogFormatNames{{"text", "json"}};
inline constexpr EnumNames<LogLevel, 4> kLogLevelNames{{"debug", "info", "warning", "error"}};

struct LogConfig {
  LogFormat format = LogFormat::kText;
  LogLevel level = LogLevel::kInfo;
};

// "HOST:PORT", or "off" for none. Throws std::invalid_argument.
std::optional<ListenAddress> ParseMetricsAddress(std::string_view text);

struct Config {
  RpcConfig rpc;
  std::optional<ListenAddress> metrics_listen = ParseMetricsAddress("127.0.0.1:7071");
  LogConfig log;
  // SQLite in the data folder if unset.
  std::optional<PostgresConfig> postgres;
  std::chrono::nanoseconds shutdown_grace = std::chrono::seconds(25);
  JobConfig jobs;
  std::vector<PoolConfig> pools;
  std::vector<KindConfig> kinds;
};

// What holds with no file.
Config DefaultConfig(std::vector<KindConfig> built_in_kinds);

// `config` with what `file` says laid over it. Throws ConfigError for what is in the file, and
// std::system_error if it cannot be read. It looks at no other file, so a kind may yet lack its
// program.
Config ReadConfig(const std::filesystem::path& file, Config config);

}  // namespace cleave
