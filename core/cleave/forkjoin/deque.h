// One worker's forks. The owner pushes and pops the newest; any thread may steal the oldest.
//
//   stolen ... | bottom   public   | split   private   | top
//
// Public frames, and both lower indexes, change hands under the mutex. Private frames cost the
// owner plain loads and stores. They become public when the owner calls Publish or, if it is stuck
// in a long leaf, when a thief calls Expose.
//
// The one race is Pop against Expose: the owner lowers `top` and reads `split`, while the thief
// raises `split` and reads `top`. An asymmetric fence lies between the two steps on each side, so
// either the owner sees that the frame is public and takes the mutex, or the thief sees that the
// frame is gone and lowers `split` again. tests/core/models/deque.pml checks this exhaustively.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <mutex>

#include "cleave/base/hardware.h"
#include "cleave/forkjoin/asymmetric_fence.h"
#include "cleave/forkjoin/frame.h"

namespace cleave::internal {

class Deque {
 public:
  static constexpr int64_t kCapacity = 1024;

  explicit Deque(AsymmetricFence& fence) : fence_(fence) {}

  // For the owner.

  // False if the deque is full. Otherwise ends with the light side of the fence.
  bool Push(Frame& frame) {
    const int64_t top = top_.load(std::memory_order_relaxed);
    if (top - bottom_.load(std::memory_order_acquire) == kCapacity) return false;
    slot(top) = &frame;
    fence_.StoreThenFence(top_, top + 1);
    return true;
  }

  // Undoes the latest Push. False if that frame was stolen.
  bool Pop() {
    const int64_t index = top_.load(std::memory_order_relaxed) - 1;
    fence_.StoreThenFence(top_, index);
    return index >= split_.load() || PopPublic(index);
  }

  void Publish();

  // For any thread.

  int64_t size() const { return top_.load() - bottom_.load(); }
  bool HasPublic() const { return split_.load() > bottom_.load(); }

  // The oldest public frame, if it belongs to `job` or `job` is null. Fails rather than waits.
  Frame* Steal(const Job* job);

  // Makes every frame public without the owner's help. Fails rather than waits.
  void Expose();

 private:
  Frame*& slot(int64_t index) { return slots_[static_cast<uint64_t>(index) % kCapacity]; }
  bool PopPublic(int64_t index);

  AsymmetricFence& fence_;
  alignas(kCacheLine) std::atomic<int64_t> top_{0};
  alignas(kCacheLine) std::atomic<int64_t> split_{0};
  std::atomic<int64_t> bottom_{0};
  std::mutex mutex_;
  alignas(kCacheLine) std::array<Frame*, kCapacity> slots_;
};

}  // namespace cleave::internal
