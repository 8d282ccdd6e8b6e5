#include "util/file.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <memory>
#include <system_error>

namespace cleave {

void ThrowErrno(std::string_view doing) {
  throw std::system_error(errno, std::generic_category(), std::string(doing));
}

Fd::~Fd() {
  if (fd_ >= 0) close(fd_);
}

Fd OpenFile(const std::filesystem::path& path, int flags) {
  Fd fd(open(path.c_str(), flags | O_CLOEXEC, 0600));
  if (!fd) ThrowErrno("cannot open " + path.string());
  return fd;
}

void ReadPieces(const std::filesystem::path& path,
                const std::function<void(std::string_view)>& use) {
  const Fd fd = OpenFile(path, O_RDONLY);
  constexpr size_t kPieceSize = 256 << 10;
  // Not on the stack, which is small on the threads that serve scrapes.
  const auto buffer = std::make_unique_for_overwrite<char[]>(kPieceSize);
  while (const ssize_t count = TEMP_FAILURE_RETRY(read(fd.get(), buffer.get(), kPieceSize))) {
    if (count < 0) ThrowErrno("cannot read " + path.string());
    use(std::string_view(buffer.get(), count));
  }
}

std::string ReadFile(const std::filesystem::path& path) {
  std::string contents;
  ReadPieces(path, [&](std::string_view piece) { contents += piece; });
  return contents;
}

void WriteAll(int fd, std::string_view bytes, std::string_view doing) {
  while (!bytes.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(write(fd, bytes.data(), bytes.size()));
    if (count < 0) ThrowErrno(doing);
    bytes.remove_prefix(count);
  }
}

void SyncPath(const std::filesystem::path& path) {
  if (fsync(OpenFile(path, O_RDONLY).get()) != 0) ThrowErrno("cannot sync " + path.string());
}

}  // namespace cleave
