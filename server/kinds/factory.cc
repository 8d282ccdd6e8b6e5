#include "server/kinds/factory.h"

#include <array>

#include <fmt/format.h>

#include "server/kinds/builtin/kinds.h"
#include "server/kinds/plugin/loader.h"
#include "server/kinds/process/command_kind.h"
#include "server/kinds/process/worker_kind.h"
#include "util/text.h"

namespace cleave {
namespace {

struct Builtin {
  std::string_view name;
  std::string_view pool;
  std::shared_ptr<Kind> (*make)();
};

constexpr std::array kBuiltins = {
    Builtin{"count", "cpu", builtin::MakeCount},
    Builtin{"echo", "io", builtin::MakeEcho},
    Builtin{"fib", "cpu", builtin::MakeFib},
    Builtin{"skew", "cpu", builtin::MakeSkew},
    Builtin{"sleep", "io", builtin::MakeSleep},
    Builtin{"sort", "cpu", builtin::MakeSort},
    Builtin{"wordcount", "text", builtin::MakeWordcount},
};

struct KindMaker {
  std::shared_ptr<Kind> operator()(const BuiltinConfig&) const {
    std::vector<std::string_view> names;
    for (const Builtin& kind : kBuiltins) {
      if (kind.name == name) return kind.make();
      names.push_back(kind.name);
    }
    throw std::invalid_argument("needs a command, a worker or a plugin: " +
                                UnknownChoice("built-in kind", name, names));
  }

  std::shared_ptr<Kind> operator()(const CommandConfig& command) const {
    return MakeCommandKind(command);
  }

  std::shared_ptr<Kind> operator()(const WorkerConfig& worker) const {
    return MakeWorkerKind(worker);
  }

  std::shared_ptr<Kind> operator()(const PluginConfig& plugin) const {
    return LoadPluginKind(plugin.library, name);
  }

  std::string_view name;
};

}  // namespace

std::vector<KindConfig> DefaultKinds() {
  std::vector<KindConfig> kinds;
  kinds.reserve(kBuiltins.size());
  for (const Builtin& kind : kBuiltins) {
    kinds.push_back({.name = std::string(kind.name), .pool = std::string(kind.pool)});
  }
  return kinds;
}

std::shared_ptr<Kind> MakeKind(const KindConfig& config) {
  try {
    return std::visit(KindMaker{config.name}, config.body);
  } catch (const std::exception& error) {
    throw std::invalid_argument(fmt::format("{}{}kind {}: {}", config.location,
                                            config.location.empty() ? "" : ": ", Quote(config.name),
                                            error.what()));
  }
}

}  // namespace cleave
