// The names of pools and kinds, which appear in metric labels, logs and command lines.
#pragma once

#include <algorithm>
#include <string_view>
#include <vector>

#include "server/config/kind_config.h"
#include "server/config/pool_config.h"
#include "server/config/setting.h"

namespace cleave {

inline std::string_view NameOf(const PoolConfig& pool) { return pool.executor.name; }
inline std::string_view NameOf(const KindConfig& kind) { return kind.name; }

template <typename Named>
std::vector<std::string_view> NamesOf(const std::vector<Named>& all) {
  std::vector<std::string_view> names(all.size());
  std::ranges::transform(all, names.begin(), [](const Named& one) { return NameOf(one); });
  return names;
}

// Null if there is none.
template <typename List>
auto* FindNamed(List& all, std::string_view name) {
  const auto found = std::ranges::find(all, name, [](const auto& one) { return NameOf(one); });
  return found == all.end() ? nullptr : &*found;
}

// Fails unless the entry's key is fit to be a name, and unlike those `taken` in more than case.
void CheckName(const Setting& entry, const std::vector<std::string_view>& taken);

}  // namespace cleave
