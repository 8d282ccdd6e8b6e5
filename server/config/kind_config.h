#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace cleave {

// One of the kinds that come with the daemon, by the kind's own name.
struct BuiltinConfig {
  bool operator==(const BuiltinConfig&) const = default;
};

// How a command's or a worker's process starts.
struct ProcessConfig {
  std::vector<std::string> argv;
  std::map<std::string, std::string> env;
  // Absolute. Defaults to the configuration file's folder.
  std::filesystem::path working_dir;
  std::optional<uint64_t> memory_limit;
  std::optional<std::chrono::nanoseconds> cpu_limit;
  // The time between TERM and KILL.
  std::chrono::nanoseconds kill_after = std::chrono::seconds(2);
  // Parameters with their defaults; one without a default is required.
  std::map<std::string, std::optional<std::string>> params;

  bool operator==(const ProcessConfig&) const = default;
};

struct CommandConfig {
  ProcessConfig process;
  std::vector<int> ok_exit = {0};
  bool split_lines = false;
  // Empty to join the chunks' outputs in order.
  std::vector<std::string> merge;

  bool operator==(const CommandConfig&) const = default;
};

struct WorkerConfig {
  ProcessConfig process;
  std::chrono::nanoseconds idle_timeout = std::chrono::minutes(1);
  // What stops runaway splitting, for each job or item.
  uint64_t max_depth = 10'000;
  uint64_t max_tasks = 1'000'000;

  bool operator==(const WorkerConfig&) const = default;
};

struct PluginConfig {
  // Absolute.
  std::filesystem::path library;

  bool operator==(const PluginConfig&) const = default;
};

// Every attempt's error is kept with its job, which has to fit one message.
inline constexpr uint32_t kMaxRetries = 100;

enum class OnInterrupt { kRerun, kFail };

struct KindConfig {
  std::string name;
  std::string pool;
  // Replaces the kind's own when not empty.
  std::string description;
  uint32_t retries = 0;
  // Bounds each run: an attempt, or an attempt at an item.
  std::optional<std::chrono::nanoseconds> timeout;
  OnInterrupt on_interrupt = OnInterrupt::kRerun;
  std::variant<BuiltinConfig, CommandConfig, WorkerConfig, PluginConfig> body;
  // Where it is declared, such as "cleave.yaml:14". Empty for a default.
  std::string location;
};

}  // namespace cleave
