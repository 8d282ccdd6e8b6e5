#pragma once

#include <span>
#include <vector>

#include "server/jobs/store.h"
#include "server/store/postgres/connection.h"

namespace cleave::postgres {

using Writes = std::vector<const JobWrite*>;

// Within a transaction: applies those of `writes` that do not lose a race, in a few statements
// however many they are, and returns them in order of id. `node` holds the jobs that are not
// released.
Writes ApplyWrites(Connection& db, std::span<const JobWrite> writes, int64_t node);

}  // namespace cleave::postgres
