#pragma once

#include <vector>

#include "server/config/pool_config.h"
#include "server/config/setting.h"

namespace cleave {

// `cpu`, `text` and `io`, sized to the CPUs that this process may use.
std::vector<PoolConfig> DefaultPools();

// Adds the entries of the `pools` section to `pools`, or puts them in their namesakes' place.
void ReadPools(const Setting& section, std::vector<PoolConfig>& pools);

}  // namespace cleave
