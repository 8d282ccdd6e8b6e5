// A layer between a program and its disk, loaded with LD_PRELOAD. For the files under DISK_ROOT it
// appends to DISK_JOURNAL what each write overwrote and what each sync covered, from which disk.py
// works out what a power cut may leave. It also makes write or sync number DISK_FAIL_AT fail with
// the error DISK_ERRNO. Writes and syncs stall while another process has the journal locked.
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <mutex>
#include <optional>
#include <string>

namespace {

constexpr uint64_t kDiskBlock = 4096;

// disk.py reads these.
enum class Event : uint64_t { kWrite, kTruncate, kSync, kFailedSync, kFolderSync, kFault };

struct Record {
  Event event;
  uint64_t inode;
  uint64_t file_size;
  // The blocks that change.
  uint64_t first_block;
  uint64_t end_block;
  // Of what follows: the blocks' old contents, or the names in a folder.
  uint64_t payload_size;
};

class Disk {
 public:
  Disk() {
    // The program's children get the real disk.
    unsetenv("LD_PRELOAD");
  }

  // `call` writes the bytes [begin, end) of the file, or truncates it at `begin`.
  long Change(Event event, int fd, uint64_t begin, uint64_t end, auto call) {
    if (!PathOf(fd)) return call();
    const std::lock_guard lock(mutex_);
    Stall();
    if (FailsNow(fd)) return -1;
    const uint64_t size = Stat(fd).st_size;
    if (event == Event::kTruncate) end = size;
    const uint64_t first_block = begin / kDiskBlock;
    const uint64_t end_block = (end + kDiskBlock - 1) / kDiskBlock;
    const uint64_t from = first_block * kDiskBlock;
    std::string old(std::max(std::min(end_block * kDiskBlock, size), from) - from, '\0');
    // A direct read would need aligned memory.
    const int flags = fcntl(fd, F_GETFL);
    fcntl(fd, F_SETFL, flags & ~O_DIRECT);
    // Fails for a file opened only to write, which in the daemon is always a new one.
    if (pread(fd, old.data(), old.size(), from) < 0) old.clear();
    fcntl(fd, F_SETFL, flags);
    Log(event, fd, old, first_block, end_block);
    return call();
  }

  long Sync(int fd) {
    const std::optional<std::filesystem::path> path = PathOf(fd);
    if (!path) return syscall(SYS_fsync, fd);
    const std::lock_guard lock(mutex_);
    Stall();
    const bool fails = FailsNow(fd);
    // Real, so that a kill is as likely to fall between a write and its sync as it ever is.
    syscall(SYS_fdatasync, fd);
    if (!S_ISDIR(Stat(fd).st_mode)) {
      Log(fails ? Event::kFailedSync : Event::kSync, fd);
    } else if (!fails) {
      std::string names;
      for (const std::filesystem::path& entry : std::filesystem::directory_iterator(*path)) {
        names += entry.filename().string() + '/';
      }
      Log(Event::kFolderSync, fd, names);
    }
    errno = errno_;
    return fails ? -1 : 0;
  }

 private:
  static struct stat Stat(int fd) {
    struct stat status{};
    fstat(fd, &status);
    return status;
  }

  // Only of what is under the root.
  std::optional<std::filesystem::path> PathOf(int fd) const {
    if (const mode_t mode = Stat(fd).st_mode; !S_ISREG(mode) && !S_ISDIR(mode)) return std::nullopt;
    std::filesystem::path path =
        std::filesystem::read_symlink("/proc/self/fd/" + std::to_string(fd));
    return path.native().starts_with(root_) ? std::optional(std::move(path)) : std::nullopt;
  }

  void Stall() const {
    flock(journal_, LOCK_SH);
    flock(journal_, LOCK_UN);
  }

  bool FailsNow(int fd) {
    if (++operations_ != fail_at_) return false;
    Log(Event::kFault, fd);
    errno = errno_;
    return true;
  }

  void Log(Event event, int fd, const std::string& payload = {}, uint64_t first_block = 0,
           uint64_t end_block = 0) const {
    const struct stat status = Stat(fd);
    const Record record{event,       status.st_ino, static_cast<uint64_t>(status.st_size),
                        first_block, end_block,     payload.size()};
    const std::string bytes =
        std::string(reinterpret_cast<const char*>(&record), sizeof record) + payload;
    if (syscall(SYS_write, journal_, bytes.data(), bytes.size()) != std::ssize(bytes)) abort();
  }

  const std::string root_ = getenv("DISK_ROOT");
  const int journal_ = open(getenv("DISK_JOURNAL"), O_WRONLY | O_APPEND | O_CLOEXEC);
  const uint64_t fail_at_ = std::stoull(getenv("DISK_FAIL_AT"));
  const int errno_ = std::stoi(getenv("DISK_ERRNO"));
  std::mutex mutex_;
  uint64_t operations_ = 0;
};

// Never destroyed, since threads may write while the program exits.
Disk& disk = *new Disk;

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's are reserved names.
extern "C" {

ssize_t write(int fd, const void* data, size_t size) {
  const off_t at = lseek(fd, 0, SEEK_CUR);
  const auto call = [&] { return syscall(SYS_write, fd, data, size); };
  return at < 0 ? call() : disk.Change(Event::kWrite, fd, at, at + size, call);
}

ssize_t pwrite(int fd, const void* data, size_t size, off_t at) {
  return disk.Change(Event::kWrite, fd, at, at + size,
                     [&] { return syscall(SYS_pwrite64, fd, data, size, at); });
}

ssize_t pwrite64(int fd, const void* data, size_t size, off_t at) {
  return pwrite(fd, data, size, at);
}

int ftruncate(int fd, off_t size) noexcept {
  return disk.Change(Event::kTruncate, fd, size, size,
                     [&] { return syscall(SYS_ftruncate, fd, size); });
}

int ftruncate64(int fd, off_t size) noexcept { return ftruncate(fd, size); }

int fsync(int fd) { return disk.Sync(fd); }

int fdatasync(int fd) { return disk.Sync(fd); }
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
