#pragma once

#include <vector>

#include "server/config/kind_config.h"
#include "server/config/pool_config.h"
#include "server/config/setting.h"

namespace cleave {

// Adds the entries of the `kinds` section to `kinds`, or puts them in their namesakes' place. An
// entry with no command, worker or plugin adjusts the built-in kind of its name.
void ReadKinds(const Setting& section, const std::vector<PoolConfig>& pools,
               std::vector<KindConfig>& kinds);

}  // namespace cleave
