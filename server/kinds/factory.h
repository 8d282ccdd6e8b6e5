// From a kind's configuration to the object that runs its jobs.
#pragma once

#include <memory>
#include <vector>

#include "cleave/kind.h"
#include "server/config/kind_config.h"

namespace cleave {

// The built-in kinds, on the pools that they use unless the configuration says otherwise.
std::vector<KindConfig> DefaultKinds();

// Throws std::invalid_argument, naming the kind and where it is declared, if it cannot work: there
// is no such built-in kind, its program is missing, or its plugin is refused.
std::shared_ptr<Kind> MakeKind(const KindConfig& config);

}  // namespace cleave
