// What the daemon does to its data folder, apart from the store's and the API's own files.
#pragma once

#include <filesystem>

namespace cleave {

// Before the store is opened. Makes a new or empty folder its owner's alone. Throws if the folder
// is in other use, and has files where the daemon would delete them.
void PrepareDataFolder(const std::filesystem::path& data_dir);

// Once the store has locked the folder. Returns the folder for temporary files, emptied.
std::filesystem::path ResetScratchFolder(const std::filesystem::path& data_dir);

}  // namespace cleave
