#include "server/jobs/bytes.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <stdexcept>
#include <utility>

#define XXH_STATIC_LINKING_ONLY
#include <xxhash.h>

namespace cleave {

uint64_t Checksum(std::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

DataFile::DataFile(std::filesystem::path path, uint64_t size, Lifetime lifetime)
    : path_(std::move(path)), size_(size), lifetime_(lifetime) {}

DataFile::~DataFile() {
  if (mapping_ != nullptr) {
    munmap(mapping_, size_);
    // An input that has been used, or an output that has been fetched, is seldom read again. Giving
    // its pages to the next job is quicker than finding new ones, and evicts nobody's cache.
    // A file that is about to go frees them anyway, and the advice would first write it out.
    const Fd fd(open(path_.c_str(), O_RDONLY | O_CLOEXEC));
    struct stat status{};
    fstat(fd.get(), &status);
    if (lifetime_ == Lifetime::kStored || status.st_nlink > 1) {
      posix_fadvise(fd.get(), 0, 0, POSIX_FADV_DONTNEED);
    }
  }
  if (lifetime_ == Lifetime::kTemporary) unlink(path_.c_str());
}

std::string_view DataFile::view() const {
  const std::lock_guard lock(mutex_);
  if (mapping_ == nullptr) {
    const Fd fd = OpenFile(path_, O_RDONLY);
    // Reading a mapping past the end of its file would kill the process.
    if (lseek(fd.get(), 0, SEEK_END) != static_cast<off_t>(size_)) {
      throw std::runtime_error(path_.string() + " is damaged: its size has changed");
    }
    void* mapping = mmap(nullptr, size_, PROT_READ, MAP_SHARED, fd.get(), 0);
    if (mapping == MAP_FAILED) ThrowErrno("cannot map " + path_.string());
    mapping_ = mapping;
  }
  return {static_cast<const char*>(mapping_), size_};
}

void DataFile::Release(std::string_view part) {
  const size_t into_page = reinterpret_cast<uintptr_t>(part.data()) % getpagesize();
  madvise(const_cast<char*>(part.data()) - into_page, part.size() + into_page, MADV_DONTNEED);
}

// The file of a spool that outgrew memory.
class Spool::Overflow {
 public:
  Overflow(const std::filesystem::path& dir, Fate fate)
      : fate_(fate), path_(dir / "spool-XXXXXX"), fd_(mkostemp(path_.data(), O_CLOEXEC)) {
    if (!fd_) ThrowErrno("cannot create a file in " + dir.string());
    XXH3_64bits_reset(&hash_);
  }

  ~Overflow() {
    if (!path_.empty()) unlink(path_.c_str());
  }

  void Append(std::string_view bytes) {
    // In pieces, so that the hash and the write share the cache and the disk starts early.
    while (!bytes.empty()) {
      const std::string_view piece = bytes.substr(0, kMemoryLimit);
      XXH3_64bits_update(&hash_, piece.data(), piece.size());
      WriteAll(fd_.get(), piece, "cannot write to the data folder");
      bytes.remove_prefix(piece.size());
      size_ += piece.size();
      if (fate_ == Fate::kStored && size_ - flushed_ >= kFlushEvery) {
        sync_file_range(fd_.get(), flushed_, size_ - flushed_, SYNC_FILE_RANGE_WRITE);
        flushed_ = size_;
      }
    }
  }

  Bytes Finish() {
    return {.size = size_,
            .file = std::make_shared<DataFile>(std::exchange(path_, {}), size_,
                                               DataFile::Lifetime::kTemporary),
            .checksum = XXH3_64bits_digest(&hash_)};
  }

 private:
  static constexpr uint64_t kFlushEvery = uint64_t{4} << 20;

  XXH3_state_t hash_;
  const Fate fate_;
  std::string path_;
  Fd fd_;
  uint64_t size_ = 0;
  uint64_t flushed_ = 0;
};

Spool::Spool(const std::filesystem::path& dir, Fate fate) : dir_(dir), fate_(fate) {}
Spool::Spool(Spool&&) noexcept = default;
Spool::~Spool() = default;

void Spool::Append(std::string_view bytes) {
  size_ += bytes.size();
  // Once there is a file, the buffer only gathers small writes.
  const uint64_t room = overflow_ ? kMemoryLimit / 16 : kMemoryLimit;
  if (buffer_.size() + bytes.size() <= room) {
    buffer_ += bytes;
    return;
  }
  if (!overflow_) overflow_ = std::make_unique<Overflow>(dir_, fate_);
  overflow_->Append(buffer_);
  buffer_.clear();
  overflow_->Append(bytes);
}

Bytes Spool::Finish() {
  size_ = 0;
  if (!overflow_) return Bytes::From(std::exchange(buffer_, {}));
  overflow_->Append(std::exchange(buffer_, {}));
  return std::exchange(overflow_, nullptr)->Finish();
}

}  // namespace cleave
