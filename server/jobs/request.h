// What makes a submission acceptable, whatever its kind.
#pragma once

#include <cstdint>

#include "server/config/job_config.h"
#include "server/jobs/record.h"

namespace cleave {

// Throws the Refusal for a spec that contradicts itself or passes a limit.
void CheckRequest(const JobSpec& spec, uint64_t input_size, const JobLimits& limits);

// Stores keep it, so it must stay the same from release to release.
uint64_t Fingerprint(const JobSpec& spec, const Bytes& input);

}  // namespace cleave
