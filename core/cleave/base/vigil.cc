#include "cleave/base/vigil.h"

#include <algorithm>
#include <atomic>
#include <thread>

#include "cleave/base/cpus.h"

namespace cleave::internal {
namespace {

using std::chrono::milliseconds;

constexpr Duration kTimeSlice = milliseconds(1);
constexpr Duration kLongestBan = milliseconds(1000);

// Hints for the whole process, so a lost update does no harm.
std::atomic<Deadline> ban_end;
std::atomic<Duration> ban_length;

// One slow yield may be chance. One that comes straight after a ban makes the next ban longer.
void BanYields(Deadline yielded, Deadline now) {
  const Duration last = ban_length.load(std::memory_order_relaxed);
  const bool again = yielded - ban_end.load(std::memory_order_relaxed) < 4 * kTimeSlice + last;
  const Duration length = again ? std::min(8 * last, kLongestBan) : kTimeSlice;
  ban_length.store(length, std::memory_order_relaxed);
  ban_end.store(now + length, std::memory_order_relaxed);
}

bool HasCpuQuota() {
  static const bool has = CgroupCpuQuota("").has_value();
  return has;
}

}  // namespace

bool ShareCpu() {
  const Deadline before = Clock::now();
  if (before < ban_end.load(std::memory_order_relaxed)) return false;
  std::this_thread::yield();
  if (const Deadline now = Clock::now(); now - before > kTimeSlice) BanYields(before, now);
  return true;
}

Vigil::Vigil() : allowed_(!HasCpuQuota()) {}

}  // namespace cleave::internal
