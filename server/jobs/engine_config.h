#pragma once

#include <memory>
#include <vector>

#include "cleave/kind.h"
#include "server/config/job_config.h"
#include "server/config/kind_config.h"
#include "server/config/pool_config.h"

namespace cleave {

struct DeclaredKind {
  KindConfig config;
  std::shared_ptr<Kind> kind;
};

struct EngineConfig {
  JobConfig jobs;
  std::vector<PoolConfig> pools;
  std::vector<DeclaredKind> kinds;
};

// Throws std::invalid_argument if a pool is invalid or a kind cannot run on its pool.
void Validate(const EngineConfig& config);

}  // namespace cleave
