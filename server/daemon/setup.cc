#include "server/daemon/setup.h"

#include "server/kinds/factory.h"
#include "server/rpc/server.h"

namespace cleave {
namespace {

std::shared_ptr<Kind> KeepOrMakeKind(const KindConfig& config, const Setup& previous) {
  for (const auto& [old, kind] : previous.engine.kinds) {
    if (old.name == config.name && old.body == config.body) return kind;
  }
  return MakeKind(config);
}

}  // namespace

Setup LoadSetup(const Flags& flags, const Setup& previous) {
  Config config = DefaultConfig(DefaultKinds());
  if (!flags.config_file.empty()) config = ReadConfig(flags.config_file, std::move(config));
  for (const auto& apply : flags.overrides) apply(config);
  CheckCredentials(config.rpc);

  EngineConfig engine{.jobs = config.jobs, .pools = config.pools};
  for (const KindConfig& kind : config.kinds) {
    engine.kinds.push_back({kind, KeepOrMakeKind(kind, previous)});
  }
  Validate(engine);
  return {std::move(config), std::move(engine)};
}

}  // namespace cleave
