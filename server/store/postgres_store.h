// The store that several nodes share.
#pragma once

#include <filesystem>
#include <memory>

#include "server/config/postgres_config.h"
#include "server/jobs/store.h"

namespace cleave {

// Creates the schema if need be, and joins the nodes that use it. `data_dir` is locked, and holds
// only copies of the blobs that are being read. Throws Refusal, also for a newer format.
std::unique_ptr<Store> OpenPostgresStore(const PostgresConfig& config,
                                         const std::filesystem::path& data_dir);

}  // namespace cleave
