#include "server/store/blob_folder.h"

#include <fcntl.h>
#include <unistd.h>

#include <charconv>
#include <random>
#include <string>

#include <fmt/format.h>

#define XXH_STATIC_LINKING_ONLY
#include <xxhash.h>

#include "server/jobs/refusal.h"
#include "server/store/data_folder.h"
#include "util/file.h"

namespace cleave {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kBlobsName = "blobs";

// Random, so that no counter has to be synced before the file is.
int64_t NewBlobId() {
  std::random_device source;
  return std::uniform_int_distribution<int64_t>(1)(source);
}

std::string BlobName(int64_t blob) { return fmt::format("{:016x}", blob); }

// 0 for a file that is not a blob.
int64_t ParseBlobName(const std::string& name) {
  int64_t blob = 0;
  std::from_chars(name.data(), name.data() + name.size(), blob, 16);
  return BlobName(blob) == name ? blob : 0;
}

void CopyBlob(const fs::path& from, const fs::path& to) {
  const Fd fd = OpenFile(to, O_WRONLY | O_CREAT | O_EXCL);
  const std::string doing = "cannot write " + to.string();
  ReadPieces(from, [&](std::string_view piece) { WriteAll(fd.get(), piece, doing); });
}

uint64_t FileChecksum(const fs::path& path) {
  XXH3_state_t hash;
  XXH3_64bits_reset(&hash);
  ReadPieces(
      path, [&](std::string_view piece) { XXH3_64bits_update(&hash, piece.data(), piece.size()); });
  return XXH3_64bits_digest(&hash);
}

}  // namespace

BlobFolder::BlobFolder(const fs::path& data_dir)
    : blobs_(data_dir / kBlobsName), lent_(data_dir / "lent") {
  MakePrivateDirectory(blobs_);
  MakePrivateDirectory(lent_);
  for (const fs::path& left_over : fs::directory_iterator(lent_)) fs::remove(left_over);
  unswept_ = fs::directory_iterator(blobs_);
}

void BlobFolder::Save(Bytes& bytes) {
  if (!bytes.file) return;
  const int64_t blob = NewBlobId();
  const fs::path path = blobs_ / BlobName(blob);
  {
    const std::lock_guard lock(mutex_);
    pinned_.insert(blob);
  }
  // A DataFile never changes, so a second name is as good as a copy. Some file systems have none.
  const bool linked = link(bytes.file->path().c_str(), path.c_str()) == 0;
  try {
    if (!linked) CopyBlob(bytes.file->path(), path);
    SyncPath(path);
    SyncPath(blobs_);
  } catch (...) {
    unlink(path.c_str());
    Unpin(blob);
    throw CurrentRefusal();
  }
  // The file of another blob is mapped, and so would be costly for the clerk to drop.
  if (!linked || bytes.blob != 0) bytes.file.reset();
  bytes.blob = blob;
}

void BlobFolder::Load(Bytes& bytes) const try {
  if (bytes.blob == 0 || bytes.file) return;
  const fs::path path = blobs_ / BlobName(bytes.blob);
  const auto lost = [&](std::string_view how) {
    return Refusal(Refusal::Reason::kDataLoss, Printable(fmt::format("{} {}", path.string(), how)));
  };

  std::shared_ptr<DataFile> file;
  if (const fs::path loan = lent_ / BlobName(NewBlobId()); link(path.c_str(), loan.c_str()) == 0) {
    file = std::make_shared<DataFile>(loan, bytes.size, DataFile::Lifetime::kTemporary);
  } else if (fs::exists(path)) {
    file = std::make_shared<DataFile>(path, bytes.size, DataFile::Lifetime::kStored);
  } else {
    throw lost("is gone: its job was deleted, or the file was");
  }
  if (FileChecksum(file->path()) != bytes.checksum) throw lost("is damaged: wrong checksum");
  // Where a full disk allowed no second name, the mapping is what keeps the bytes alive.
  file->view();
  bytes.file = std::move(file);
} catch (...) {
  throw CurrentRefusal();
}

void BlobFolder::Unpin(int64_t blob) {
  const std::lock_guard lock(mutex_);
  pinned_.erase(blob);
}

void BlobFolder::Suspect(int64_t blob) {
  const std::lock_guard lock(mutex_);
  pinned_.erase(blob);
  suspects_.push_back(blob);
}

int64_t BlobFolder::NextSuspect() {
  const std::lock_guard lock(mutex_);
  if (!suspects_.empty()) {
    const int64_t blob = suspects_.back();
    suspects_.pop_back();
    return blob;
  }
  while (unswept_ != fs::directory_iterator()) {
    const int64_t blob = ParseBlobName(unswept_->path().filename());
    ++unswept_;
    if (blob != 0 && !pinned_.contains(blob)) return blob;
  }
  return 0;
}

bool BlobFolder::Sweep(FunctionRef<bool(int64_t)> referenced, Deadline deadline) try {
  const std::unique_lock lock(sweep_mutex_, std::try_to_lock);
  if (!lock) return false;
  while (const int64_t blob = NextSuspect()) {
    if (!referenced(blob)) fs::remove(blobs_ / BlobName(blob));
    if (Clock::now() >= deadline) return true;
  }
  return false;
} catch (...) {
  throw CurrentRefusal();
}

void BlobFolder::CopyTo(const fs::path& data_dir, std::span<const int64_t> blobs) const try {
  const fs::path folder = data_dir / kBlobsName;
  MakePrivateDirectory(folder);
  for (const int64_t blob : blobs) {
    CopyBlob(blobs_ / BlobName(blob), folder / BlobName(blob));
    SyncPath(folder / BlobName(blob));
  }
  SyncPath(folder);
} catch (...) {
  throw CurrentRefusal();
}

}  // namespace cleave
