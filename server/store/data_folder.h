// Making and locking the folder that a store keeps its files in. Failures are exceptions that
// CurrentRefusal understands.
#pragma once

#include <filesystem>

#include "cleave/base/function_ref.h"
#include "util/file.h"

namespace cleave {

// Makes the folder and its missing parents, owner-only and synced. One that exists is left alone.
void MakePrivateDirectory(const std::filesystem::path& path);

// Makes the folder if need be, and keeps every other store out until the descriptor is closed.
Fd LockDataFolder(const std::filesystem::path& path);

// Has `fill` write into a new folder that appears as `path`, which must not exist, only when whole.
void PublishDirectory(const std::filesystem::path& path,
                      FunctionRef<void(const std::filesystem::path&)> fill);

}  // namespace cleave
