// The recursive loads, written once for every C++ scheduler that runs them. `Join(context, a, b)`
// is found through the context's type. The Rust and Java peers repeat them.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

namespace cleave::bench {

// The yardstick: a join that is two calls. The barriers keep the compiler from merging them.
struct Serial {
  template <typename A, typename B>
  [[gnu::always_inline]] friend auto Join(Serial& context, A a, B b) {
    const auto first = a(context);
    asm volatile("" ::: "memory");
    const auto second = b(context);
    asm volatile("" ::: "memory");
    return std::pair(first, second);
  }
};

inline uint64_t SplitMix(uint64_t x) {
  x += 0x9e3779b97f4a7c15;
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
  return x ^ (x >> 31);
}

// Ten million, uniform in [0, 1), and the same in every peer.
inline std::vector<double> RandomDoubles() {
  std::vector<double> values(10'000'000);
  for (size_t i = 0; i < values.size(); ++i) values[i] = (SplitMix(i) >> 11) * 0x1p-53;
  return values;
}

// Depends on the values and on their order.
inline uint64_t OrderChecksum(std::span<const double> values) {
  uint64_t sum = 0;
  for (const double value : values) sum = sum * 31 + std::bit_cast<uint64_t>(value);
  return sum;
}

inline constexpr int kFibArgument = 35;

template <typename C>
uint64_t Fib(C& context, int n) {
  if (n < 2) return n;
  const auto [a, b] =
      Join(context, [n](C& c) { return Fib(c, n - 1); }, [n](C& c) { return Fib(c, n - 2); });
  return a + b;
}

inline uint64_t CountBelowHalf(const double* values, size_t size) {
  uint64_t count = 0;
  for (size_t i = 0; i < size; ++i) count += values[i] < 0.5 ? 1 : 0;
  return count;
}

template <typename C>
uint64_t Count(C& context, const double* values, size_t size) {
  if (size <= 10) return CountBelowHalf(values, size);
  const size_t half = size / 2;
  const auto [a, b] = Join(
      context, [=](C& c) { return Count(c, values, half); },
      [=](C& c) { return Count(c, values + half, size - half); });
  return a + b;
}

inline constexpr uint64_t kUnevenLeaves = 5'000'000;

// Cuts at a random point, which half of the nodes move into the first eighth.
template <typename C>
uint64_t Uneven(C& context, uint64_t seed, uint64_t leaves) {
  if (leaves == 1) return seed & 0xff;
  const uint64_t hash = SplitMix(seed);
  const uint64_t point = ((hash >> 32) * (leaves - 1)) >> 32;
  const uint64_t cut = 1 + ((hash & 1) != 0 ? point / 8 : point);
  const auto [a, b] = Join(
      context, [=](C& c) { return Uneven(c, hash, cut); },
      [=](C& c) { return Uneven(c, hash + 1, leaves - cut); });
  return a + b;
}

}  // namespace cleave::bench
