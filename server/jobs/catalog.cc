#include "server/jobs/catalog.h"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "server/jobs/outcome.h"
#include "server/jobs/refusal.h"

namespace cleave {
namespace {

template <typename Range, typename Name>
std::vector<std::string_view> Names(const Range& range, Name name) {
  std::vector<std::string_view> names;
  names.reserve(range.size());
  for (const auto& element : range) names.emplace_back(std::invoke(name, element));
  std::ranges::sort(names);
  return names;
}

std::string NeedsForkJoin(std::string_view kind, std::string_view pool) {
  return fmt::format("kind {} needs a fork_join pool, and {} is a thread_pool", Quote(kind),
                     Quote(pool));
}

void CheckParams(const Route& route, const JobSpec& spec) {
  const std::vector<ParamInfo>& known = route.info.params;
  for (const auto& [name, value] : spec.params) {
    if (std::ranges::find(known, name, &ParamInfo::name) != known.end()) continue;
    RefuseAsInvalid(
        known.empty()
            ? fmt::format("unknown parameter {}: kind {} takes none", Quote(name), Quote(spec.kind))
            : fmt::format("kind {}: {}", Quote(spec.kind),
                          UnknownChoice("parameter", name, Names(known, &ParamInfo::name))));
  }
  for (const ParamInfo& param : known) {
    if (param.default_value || spec.params.contains(param.name)) continue;
    RefuseAsInvalid(
        fmt::format("kind {} needs the parameter {}", Quote(spec.kind), Quote(param.name)));
  }
  try {
    route.kind->Check(spec.params);
  } catch (...) {
    // Whatever a kind throws is its verdict on the job, and says nothing about the store.
    RefuseAsInvalid(OutcomeOf(std::current_exception()).failure.message);
  }
}

}  // namespace

void Validate(const EngineConfig& config) {
  const auto name = [](const PoolConfig& pool) -> const std::string& { return pool.executor.name; };
  for (const PoolConfig& pool : config.pools) Validate(pool);
  for (const auto& [kind, body] : config.kinds) {
    const std::string where = kind.location.empty() ? "" : kind.location + ": ";
    const auto pool = std::ranges::find(config.pools, kind.pool, name);
    if (pool == config.pools.end()) {
      throw std::invalid_argument(
          fmt::format("{}kind {}: {}", where, Quote(kind.name),
                      UnknownChoice("pool", kind.pool, Names(config.pools, name))));
    }
    if (body->Describe().fork_join && pool->type != PoolType::kForkJoin) {
      throw std::invalid_argument(where + NeedsForkJoin(kind.name, kind.pool));
    }
  }
}

Catalog::Catalog(EngineConfig config, Stations stations)
    : config_(std::move(config)), stations_(std::move(stations)) {
  for (const auto& [kind, body] : config_.kinds) {
    const KindInfo info = body->Describe();
    auto& routes = routes_[kind.name];
    for (const auto& [pool, station] : stations_) {
      if (info.fork_join && station->pool.config().type != PoolType::kForkJoin) continue;
      routes.push_back(std::make_shared<const Route>(
          Route{station, pool, station->tally.For(kind.name), body, info, kind.retries,
                kind.timeout, kind.on_interrupt, config_.jobs}));
      if (pool != kind.pool) continue;
      std::swap(routes.front(), routes.back());
      routes.front()->tally.Show();
    }
  }
}

Station& Catalog::station(std::string_view pool) const {
  const auto found = stations_.find(pool);
  if (found == stations_.end()) throw Refusal(Refusal::Reason::kNotFound, UnknownPool(pool));
  return *found->second;
}

bool Catalog::Runs(std::string_view kind, std::string_view pool) const {
  const auto found = routes_.find(std::string(kind));
  return found != routes_.end() &&
         std::ranges::any_of(found->second, [&](const auto& route) { return route->pool == pool; });
}

const std::shared_ptr<const Route>& Catalog::Resolve(const JobSpec& spec) const {
  const auto kind = routes_.find(spec.kind);
  if (kind == routes_.end()) {
    RefuseAsInvalid(
        UnknownChoice("kind", spec.kind, Names(routes_, &decltype(routes_)::value_type::first)));
  }
  const std::string_view pool =
      spec.part_of == 0 ? std::string_view(spec.pool) : WithoutPartsSuffix(spec.pool);
  for (const auto& route : kind->second) {
    if (!pool.empty() && pool != route->pool) continue;
    CheckParams(*route, spec);
    return route;
  }
  RefuseAsInvalid(stations_.contains(spec.pool) ? NeedsForkJoin(spec.kind, spec.pool)
                                                : UnknownPool(spec.pool));
}

std::string Catalog::UnknownPool(std::string_view pool) const {
  return UnknownChoice("pool", pool, Names(stations_, &Stations::value_type::first));
}

}  // namespace cleave
