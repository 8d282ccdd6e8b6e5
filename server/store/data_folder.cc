#include "server/store/data_folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cerrno>
#include <chrono>
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <thread>

#include <fmt/format.h>

#include "cleave/base/scope_exit.h"
#include "cleave/base/time.h"

namespace cleave {
namespace {

namespace fs = std::filesystem;

// Absolute, and with no slash at the end, so that it has a parent and a name.
fs::path FullName(const fs::path& path) { return (fs::absolute(path) / "").parent_path(); }

}  // namespace

void MakePrivateDirectory(const fs::path& path) {
  if (fs::is_directory(path)) return;
  const fs::path parent = FullName(path).parent_path();
  MakePrivateDirectory(parent);
  if (mkdir(path.c_str(), 0700) != 0 && (errno != EEXIST || !fs::is_directory(path))) {
    ThrowErrno("cannot create the folder " + path.string());
  }
  SyncPath(parent);
}

Fd LockDataFolder(const fs::path& path) {
  MakePrivateDirectory(path);
  // The folder itself, since a lock file can be deleted from under its holder.
  Fd folder = OpenFile(path, O_RDONLY | O_DIRECTORY);
  // A child that a killed daemon was just starting keeps the lock until it next runs.
  const Deadline give_up = DeadlineAfter(std::chrono::seconds(2));
  while (flock(folder.get(), LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK) ThrowErrno("cannot lock " + path.string());
    if (Clock::now() >= give_up) {
      throw std::runtime_error(
          fmt::format("the data folder {} is in use by another cleaved; stop that one, or give "
                      "this one its own --data-dir",
                      path.string()));
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  return folder;
}

void PublishDirectory(const fs::path& path, FunctionRef<void(const fs::path&)> fill) {
  const fs::path target = FullName(path);
  if (fs::exists(fs::symlink_status(target))) {
    throw std::invalid_argument(path.string() + " already exists; name a new folder");
  }
  MakePrivateDirectory(target.parent_path());
  std::string partial = target.string() + ".partial-XXXXXX";
  if (mkdtemp(partial.data()) == nullptr) ThrowErrno("cannot create the folder " + path.string());
  const ScopeExit clean_up([&] {
    std::error_code ignored;
    fs::remove_all(partial, ignored);
  });
  fill(partial);
  SyncPath(partial);
  fs::rename(partial, target);
  SyncPath(target.parent_path());
}

}  // namespace cleave
