#include "util/file.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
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

std::string ReadFile(const std::filesystem::path& path) {
  const Fd fd = OpenFile(path, O_RDONLY);
  std::string contents;
  std::array<char, 16384> buffer;
  while (const ssize_t count = TEMP_FAILURE_RETRY(read(fd.get(), buffer.data(), buffer.size()))) {
    if (count < 0) ThrowErrno("cannot read " + path.string());
    contents.append(buffer.data(), count);
  }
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
