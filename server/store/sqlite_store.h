// The store that needs no set-up: a SQLite database, and a file for each large input or output.
#pragma once

#include <filesystem>
#include <memory>

#include "server/jobs/store.h"

namespace cleave {

// Creates `data_dir` if need be, and locks it until the store is destroyed. Throws a Refusal if
// another process has it, or if a newer release wrote it; the folder is then left as it was.
std::unique_ptr<Store> OpenSqliteStore(const std::filesystem::path& data_dir);

}  // namespace cleave
