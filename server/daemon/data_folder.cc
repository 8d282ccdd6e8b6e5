#include "server/daemon/data_folder.h"

#include <fcntl.h>

#include <stdexcept>
#include <system_error>

#include <spdlog/spdlog.h>

#include "server/store/data_folder.h"
#include "util/file.h"

namespace cleave {

namespace fs = std::filesystem;

// Marks a folder that a daemon has used. With PostgreSQL, no other file would.
constexpr const char* kFolderMark = "cleave.folder";

void PrepareDataFolder(const fs::path& data_dir) {
  MakePrivateDirectory(data_dir);

  // This fails for a volume that another user owns, which the warning below then covers.
  std::error_code ignored;
  if (is_empty(data_dir)) permissions(data_dir, fs::perms::owner_all, ignored);
  if ((status(data_dir).permissions() & fs::perms::others_all) != fs::perms::none) {
    spdlog::warn("other users can enter the data folder; close it with: chmod 700 {}",
                 data_dir.string());
  }

  if (exists(data_dir / "cleave.db") || exists(data_dir / kFolderMark)) return;
  for (const char* const name : {"scratch", "blobs", "lent"}) {
    if (exists(data_dir / name) && !is_empty(data_dir / name)) {
      throw std::runtime_error(fmt::format(
          "{} is not a data folder yet, but has files in {}/, which the daemon would delete; give "
          "--data-dir a folder of its own",
          data_dir.string(), name));
    }
  }
}

fs::path ResetScratchFolder(const fs::path& data_dir) {
  OpenFile(data_dir / kFolderMark, O_RDONLY | O_CREAT);
  SyncPath(data_dir);
  fs::path scratch = data_dir / "scratch";
  std::error_code error;
  remove_all(scratch, error);
  // What a command left unremovable wastes space, but is no reason not to serve.
  if (error) spdlog::warn("cannot empty {}: {}", scratch.string(), error.message());
  if (create_directory(scratch)) permissions(scratch, fs::perms::owner_all);
  return scratch;
}

}  // namespace cleave
