// Descriptors and files. Failures are std::system_error, and name what was being done.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <utility>

namespace cleave {

[[noreturn]] void ThrowErrno(std::string_view doing);

// Owns a descriptor.
class Fd {
 public:
  Fd() = default;
  explicit Fd(int fd) : fd_(fd) {}
  Fd(Fd&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Fd& operator=(Fd other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Fd();

  int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }

 private:
  int fd_ = -1;
};

// open(2), closed on exec. A file that it creates is its owner's alone.
Fd OpenFile(const std::filesystem::path& path, int flags);

// Reads rather than maps, so that a bad sector is an error and a large file takes no memory.
void ReadPieces(const std::filesystem::path& path,
                const std::function<void(std::string_view)>& use);

std::string ReadFile(const std::filesystem::path& path);

void WriteAll(int fd, std::string_view bytes, std::string_view doing);

// Makes a file's contents, or a folder's entries, survive a power cut.
void SyncPath(const std::filesystem::path& path);

}  // namespace cleave
