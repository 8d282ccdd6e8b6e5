// A store-to-load fence whose whole cost falls on one of its two sides.
//
// When one thread does `StoreThenFence(x); load y` and another `store y; Heavy(); load x`, with
// sequentially consistent loads and store, at least one sees the other's store. With membarrier(2)
// the first thread runs no fence at all: the kernel runs one for it during Heavy(). Without it the
// first store is sequentially consistent too, and Heavy() has nothing left to do.
#pragma once

#include <atomic>
#include <cstdint>

namespace cleave::internal {

class AsymmetricFence {
 public:
  explicit AsymmetricFence(bool use_membarrier);

  template <typename T>
  void StoreThenFence(std::atomic<T>& target, T value) const {
    if (use_membarrier_) [[likely]] {
      target.store(value, std::memory_order_release);
      std::atomic_signal_fence(std::memory_order_seq_cst);
    } else {
      target.store(value);
    }
  }

  void Heavy();

  uint64_t membarriers() const { return membarriers_.load(std::memory_order_relaxed); }

 private:
  const bool use_membarrier_;
  std::atomic<uint64_t> membarriers_{0};
};

}  // namespace cleave::internal
