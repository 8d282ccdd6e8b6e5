// A job's input or output, which is in memory while small and in a file otherwise.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "util/file.h"

namespace cleave {

// Bytes beyond this many go to a file.
inline constexpr uint64_t kMemoryLimit = uint64_t{1} << 20;

uint64_t Checksum(std::string_view bytes);

// A file that no longer changes, mapped on first use. It holds no descriptor. For any thread.
class DataFile {
 public:
  enum class Lifetime { kTemporary, kStored };

  // A temporary file is removed with this object.
  DataFile(std::filesystem::path path, uint64_t size, Lifetime lifetime);
  DataFile(const DataFile&) = delete;
  DataFile& operator=(const DataFile&) = delete;
  ~DataFile();

  const std::filesystem::path& path() const { return path_; }
  // Throws if the file is gone or has another size.
  std::string_view view() const;
  // Lets the pages of `part`, a piece of view(), leave this process's memory. They stay readable.
  static void Release(std::string_view part);

 private:
  const std::filesystem::path path_;
  const uint64_t size_;
  const Lifetime lifetime_;
  mutable std::mutex mutex_;
  mutable void* mapping_ = nullptr;
};

// Either `data` holds the bytes, or they are large: then `file` holds them on this machine, `blob`
// names them in the store, or both. Store::Save and Store::Load get one from the other.
struct Bytes {
  static Bytes From(std::string data) { return {.size = data.size(), .data = std::move(data)}; }

  // False for what a store left out of a record, and for a blob that is not loaded.
  bool readable() const { return file || data.size() == size; }
  std::string_view view() const { return file ? file->view() : data; }

  uint64_t size = 0;
  std::string data;
  std::shared_ptr<const DataFile> file;
  int64_t blob = 0;
  // Of large bytes only.
  uint64_t checksum = 0;
};

// Collects Bytes, moving to a temporary file in `dir` past kMemoryLimit. For one thread at a time.
class Spool {
 public:
  // A file that will be stored starts for the disk as it is written, which shortens its sync. One
  // that is transient is usually gone before the kernel would write it.
  enum class Fate { kStored, kTransient };
  static Fate StoredIf(bool stored) { return stored ? Fate::kStored : Fate::kTransient; }

  explicit Spool(const std::filesystem::path& dir, Fate fate = Fate::kStored);
  Spool(Spool&&) noexcept;
  ~Spool();

  uint64_t size() const { return size_; }
  void Append(std::string_view bytes);
  // Leaves the spool empty.
  Bytes Finish();

 private:
  class Overflow;

  const std::filesystem::path& dir_;
  const Fate fate_;
  uint64_t size_ = 0;
  std::string buffer_;
  std::unique_ptr<Overflow> overflow_;
};

}  // namespace cleave
