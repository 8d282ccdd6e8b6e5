#include "server/jobs/routing.h"

#include <algorithm>
#include <utility>

#include <spdlog/spdlog.h>

namespace cleave {
namespace {

// A pool that the new file declares as the old one did keeps what ChangePool has set since.
bool DeclaresAlike(const EngineConfig& config, const PoolConfig& pool) {
  return std::ranges::any_of(config.pools, [&](const PoolConfig& old) {
    return old.executor.name == pool.executor.name && DescribeChanges(old, pool).empty();
  });
}

}  // namespace

Routing::Routing(const EngineConfig& config, const std::vector<std::string>& paused)
    : paused_(paused.begin(), paused.end()),
      catalog_(std::make_shared<Catalog>(EngineConfig(), Catalog::Stations())) {
  Apply(config);
}

std::shared_ptr<const Catalog> Routing::catalog() const {
  const std::lock_guard lock(mutex_);
  return catalog_;
}

Tally::Line Routing::TallyFor(const std::string& pool, std::string_view kind) {
  return tallies_.For(pool).For(kind);
}

void Routing::Apply(const EngineConfig& config) {
  Validate(config);
  const std::shared_ptr<const Catalog> old = catalog();
  Catalog::Stations stations;
  std::vector<std::pair<Pool*, PoolConfig>> undo;
  std::shared_ptr<const Catalog> next;
  try {
    for (const PoolConfig& pool : config.pools) {
      const std::string& name = pool.executor.name;
      const auto kept = old->stations().find(name);
      if (kept == old->stations().end() || !kept->second->pool.CanBecome(pool)) {
        stations[name] =
            stations_.emplace_back(std::make_shared<Station>(pool, tallies_.For(name)));
        stations[name]->pool.SetPaused(paused_.contains(name));
        continue;
      }
      stations[name] = kept->second;
      if (DeclaresAlike(old->config(), pool)) continue;
      undo.emplace_back(&kept->second->pool, kept->second->pool.config());
      kept->second->pool.Reconfigure(pool);
    }
    next = std::make_shared<Catalog>(config, std::move(stations));
  } catch (...) {
    for (const auto& [pool, before] : undo) pool->Reconfigure(before);
    throw;
  }
  {
    const std::lock_guard lock(mutex_);
    catalog_ = std::move(next);
  }
  ApplyPauses();
}

void Routing::ChangePool(std::string_view name, const PoolChange& change) {
  Pool& pool = catalog()->station(name).pool;
  const PoolConfig before = pool.config();
  const PoolConfig after = Changed(before, change);
  pool.Reconfigure(after);
  const std::string changes = DescribeChanges(before, after);
  if (!changes.empty()) spdlog::info("pool {} changed: {}", Quote(name), changes);
}

void Routing::SetPaused(const std::vector<std::string>& pools) {
  const std::set<std::string> before = std::exchange(paused_, {pools.begin(), pools.end()});
  if (before == paused_) return;
  ApplyPauses();
  for (const std::string& pool : paused_) {
    if (!before.contains(pool)) spdlog::info("pool {} paused", Quote(pool));
  }
  for (const std::string& pool : before) {
    if (!paused_.contains(pool)) spdlog::info("pool {} resumed", Quote(pool));
  }
}

void Routing::Reap() {
  std::erase_if(stations_, [](const auto& station) { return station.use_count() == 1; });
  // A backlog feeds only the pool in force. Submissions blocked at an old one must not wait for it.
  const std::shared_ptr<const Catalog> in_force = catalog();
  for (const auto& station : stations_) {
    const auto found = in_force->stations().find(station->pool.config().executor.name);
    if (found == in_force->stations().end() || found->second != station) station->backlog = 0;
  }
}

void Routing::ApplyPauses() {
  for (const auto& station : stations_) {
    const std::string name = station->pool.config().executor.name;
    // Nobody could resume a pool that has been removed.
    station->pool.SetPaused(paused_.contains(name) && catalog()->stations().contains(name));
  }
}

}  // namespace cleave
