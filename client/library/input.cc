#include "cleave/client/input.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <memory>

#include "util/file.h"

namespace cleave::client {

Input Input::FromBytes(std::string_view bytes) {
  const auto read = [bytes](uint64_t offset, std::span<char> buffer) {
    return bytes.copy(buffer.data(), buffer.size(), offset);
  };
  return {read, bytes.size()};
}

Input Input::FromFile(const std::filesystem::path& path) {
  auto file = std::make_shared<Fd>(OpenFile(path, O_RDONLY));
  Input input = FromDescriptor(file->get(), path.string());
  input.read = [file, read = std::move(input.read)](uint64_t offset, std::span<char> buffer) {
    return read(offset, buffer);
  };
  return input;
}

Input Input::FromDescriptor(int fd, const std::string& name) {
  struct stat status{};
  if (fstat(fd, &status) != 0) ThrowErrno("cannot read " + name);
  // Files under /proc and /sys take no blocks, and their size says nothing of what they hold.
  const bool sized = S_ISREG(status.st_mode) && status.st_blocks > 0;
  const off_t start = sized ? std::min(lseek(fd, 0, SEEK_CUR), status.st_size) : 0;
  const auto next = [=](uint64_t offset, std::span<char> buffer) -> size_t {
    const ssize_t count =
        TEMP_FAILURE_RETRY(sized ? pread(fd, buffer.data(), buffer.size(), start + offset)
                                 : ::read(fd, buffer.data(), buffer.size()));
    if (count < 0) ThrowErrno("cannot read " + name);
    return count;
  };
  return {next, sized ? std::optional<uint64_t>(status.st_size - start) : std::nullopt};
}

}  // namespace cleave::client
