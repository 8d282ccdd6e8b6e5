// The commands about the server itself: its kinds, pools, health and store.
#include <array>
#include <filesystem>
#include <stdexcept>
#include <string>
#include <vector>

#include <fmt/format.h>

#include "client/command/commands.h"
#include "client/command/console.h"
#include "client/command/views.h"
#include "util/text.h"
#include "util/units.h"

namespace cleave::client {
namespace {

template <typename T>
std::string JsonLines(const std::vector<T>& values) {
  std::string lines;
  for (const T& value : values) lines += ToJson(value).Line();
  return lines;
}

ExitStatus ShowPools(const std::vector<Pool>& pools, const Arguments& arguments) {
  Print(arguments.json ? JsonLines(pools) : PoolTable(pools));
  return kExitSuccess;
}

void ApplySetting(std::string_view key, std::string_view value, PoolChange& change) {
  if (key == "core_threads") {
    change.core_threads = ParseCount(value, 0, UINT32_MAX);
  } else if (key == "max_threads") {
    change.max_threads = ParseCount(value, 0, UINT32_MAX);
  } else if (key == "parallelism") {
    change.parallelism = ParseCount(value, 0, UINT32_MAX);
  } else if (key == "keep_alive") {
    change.keep_alive = ParseDuration(value);
  } else if (key == "queue_capacity" || key == "queue.capacity" || key == "capacity") {
    // The other two are how the configuration file spells it.
    change.queue_capacity = value == "unbounded" ? kUnbounded : ParseCount(value);
  } else if (key == "rejection") {
    change.rejection = value;
  } else {
    throw InvalidRequest(UnknownChoice("setting", key, kPoolSettings));
  }
}

}  // namespace

ExitStatus KindsCommand(Client& client, const Arguments& arguments) {
  const std::vector<Kind> kinds = client.Kinds();
  Print(arguments.json ? JsonLines(kinds) : KindTable(kinds));
  return kExitSuccess;
}

ExitStatus PoolsCommand(Client& client, const Arguments& arguments) {
  return ShowPools(client.Pools(), arguments);
}

ExitStatus PoolSetCommand(Client& client, const Arguments& arguments) {
  PoolChange change;
  for (const auto& [key, value] : arguments.settings) {
    try {
      ApplySetting(key, value, change);
    } catch (const std::invalid_argument& error) {
      throw InvalidRequest(fmt::format("{}: {}", key, error.what()));
    }
  }
  return ShowPools({client.UpdatePool(arguments.pool, change)}, arguments);
}

ExitStatus PoolPauseCommand(Client& client, const Arguments& arguments) {
  return ShowPools({client.PausePool(arguments.pool)}, arguments);
}

ExitStatus PoolResumeCommand(Client& client, const Arguments& arguments) {
  return ShowPools({client.ResumePool(arguments.pool)}, arguments);
}

ExitStatus HealthCommand(Client& client, const Arguments& arguments) {
  const ServerStatus status = client.Status();
  const bool serving = status.problem.empty();
  const std::string_view word = serving ? "serving" : "not serving";
  if (arguments.json) {
    Json json;
    json.Add("serving", serving).Add("server", client.address()).Add("version", status.version);
    if (!serving) json.Add("problem", status.problem);
    Print(json.Line());
  } else {
    Print(Printable(fmt::format("{}: cleaved {} at {}", word, status.version, client.address())) +
          '\n');
  }
  if (serving) return kExitSuccess;
  Warn(status.problem);
  return kExitOverloaded;
}

ExitStatus BackupCommand(Client& client, const Arguments& arguments) {
  // A server on this machine shares the working folder's meaning; any other refuses a relative
  // path.
  const std::string directory = client.address().starts_with("unix:")
                                    ? std::filesystem::absolute(arguments.directory).string()
                                    : arguments.directory;
  client.Backup(directory);
  Print(arguments.json ? Json().Add("directory", directory).Line() : Printable(directory) + '\n');
  return kExitSuccess;
}

}  // namespace cleave::client
