#include "server/store/sqlite/daybook_file.h"

#include <fcntl.h>
#include <unistd.h>
#include <xxhash.h>

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <utility>

#include <spdlog/spdlog.h>

#include "util/wire.h"

namespace cleave::sqlite {
namespace {

// An entry has blocks of its own, so that a torn write cannot harm the one before.
constexpr size_t kBlock = 4096;
constexpr uint64_t kMaxCapacity = 1 << 20;

// What an entry is stored as, followed by zeros.
enum Part : uint8_t { kChecksum = 1, kEntry };

size_t WholeBlocks(size_t size) { return (size + kBlock - 1) / kBlock * kBlock; }

uint64_t ChecksumOf(std::string_view entry, Seal seal) {
  return XXH3_64bits_withSeed(entry.data(), entry.size(), seal);
}

}  // namespace

// On a small disk, what it holds must still fit well within the reserve.
DaybookFile::DaybookFile(const std::filesystem::path& data_dir)
    : path_(data_dir / "daybook"),
      file_(OpenFile(path_, O_RDWR | O_CREAT)),
      capacity_(std::min(kMaxCapacity, std::filesystem::space(data_dir).capacity / 1024)) {
  // Only quicker, so a file system that refuses it is no worse off.
  fcntl(file_.get(), F_SETFL, O_DIRECT);
  SyncPath(data_dir);
}

std::vector<std::string> DaybookFile::Read(Seal seal) const {
  const std::string file = ReadFile(path_);
  std::vector<std::string> entries;
  for (size_t at = 0; at < file.size();) {
    std::string_view rest = std::string_view(file).substr(at);
    const auto checksum = wire::TakeField(rest);
    const auto entry = wire::TakeField(rest);
    if (!checksum || !entry || checksum->number != ChecksumOf(entry->bytes, seal)) break;
    entries.emplace_back(entry->bytes);
    at = WholeBlocks(file.size() - rest.size());
  }
  return entries;
}

bool DaybookFile::TryAppend(std::string_view entry) {
  if (!seal_) return false;
  const uint64_t checksum = ChecksumOf(entry, *seal_);
  const size_t size = wire::NumberSize(checksum) + wire::BytesSize(entry.size());
  const size_t padded = WholeBlocks(size);
  if (end_ + padded > capacity_) return false;
  // A direct write needs aligned memory.
  buffer_.reserve(kBlock + padded);
  const size_t start = -reinterpret_cast<uintptr_t>(buffer_.data()) % kBlock;
  buffer_.resize(start);
  wire::Writer out(buffer_, size);
  out.Number(kChecksum, checksum);
  out.Bytes(kEntry, entry);
  buffer_.resize(start + padded);
  errno = ENOSPC;  // A short write gives no reason.
  if (pwrite(file_.get(), &buffer_[start], padded, end_) != static_cast<ssize_t>(padded) ||
      fdatasync(file_.get()) != 0) {
    if (!std::exchange(has_failed_, true)) {
      spdlog::warn("cannot write {}: {}; whenever that fails, the database takes the jobs instead",
                   path_.string(), std::generic_category().message(errno));
    }
    Close();
    return false;
  }
  end_ += padded;
  return true;
}

void DaybookFile::Open(Seal seal) {
  seal_ = seal;
  end_ = 0;
}

}  // namespace cleave::sqlite
