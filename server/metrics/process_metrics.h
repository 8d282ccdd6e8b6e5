#pragma once

#include "server/metrics/families.h"

namespace cleave {

// Prometheus's standard process_* series. Throws if /proc cannot be read.
void AddProcessMetrics(Families& out);

}  // namespace cleave
