#pragma once

#include "server/jobs/stats.h"
#include "server/metrics/families.h"

namespace cleave {

// The series of pools, jobs and the store, as docs/metrics.md lists them.
void AddEngineMetrics(const EngineStats& stats, Families& out);

}  // namespace cleave
