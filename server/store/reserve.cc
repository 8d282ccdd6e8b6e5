#include "server/store/reserve.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

namespace cleave {
namespace {

constexpr uint64_t kMaxReserve = uint64_t{32} << 20;
constexpr uint64_t kReserveShares = 16;

}  // namespace

// Less than the tenth of the disk below which new jobs are refused, so spending it admits none.
Reserve::Reserve(const std::filesystem::path& data_dir)
    : path_(data_dir / "reserve"),
      file_(OpenFile(path_, O_WRONLY | O_CREAT)),
      full_size_(std::min(kMaxReserve, std::filesystem::space(data_dir).capacity / 16)) {
  Refill();
}

uint64_t Reserve::held() const { return std::max<off_t>(lseek(file_.get(), 0, SEEK_END), 0); }

bool Reserve::Spend() {
  const uint64_t before = held();
  const uint64_t share = std::min(before, full_size_ / kReserveShares);
  return share > 0 && ftruncate(file_.get(), before - share) == 0;
}

void Reserve::Refill() {
  if (held() >= full_size_) return;
  std::error_code error;
  const uint64_t available = std::filesystem::space(path_, error).available;
  // A failure is no harm: the next call tries again.
  if (!error && available >= 2 * full_size_) posix_fallocate(file_.get(), 0, full_size_);
}

}  // namespace cleave
