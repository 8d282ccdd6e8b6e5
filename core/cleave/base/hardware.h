// What the schedulers need to know about the processor.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace cleave::internal {

inline constexpr size_t kCacheLine = 64;

#if defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define CLEAVE_THREAD_SANITIZER
#endif
#endif

#if defined(__SANITIZE_THREAD__) || defined(CLEAVE_THREAD_SANITIZER)
inline constexpr bool kThreadSanitizer = true;
#else
inline constexpr bool kThreadSanitizer = false;
#endif

// A relaxed load, and the same instruction, for a hint that may be stale until the caller's next
// call. GCC prices an atomic load as a call, and so declines to unroll a recursion that holds one.
// Nor would it merge the atomic or volatile loads of the unrolled levels.
template <typename T>
[[gnu::always_inline]] inline T Peek(const std::atomic<T>& word) {
  static_assert(std::atomic<T>::is_always_lock_free && sizeof(word) == sizeof(T));
  if constexpr (kThreadSanitizer) return word.load(std::memory_order_relaxed);
  return *reinterpret_cast<const T*>(&word);
}

// One step of a spin-wait.
inline void CpuRelax() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

// Where the caller's frame begins. Unlike __builtin_frame_address this costs it no register, and
// unlike assembly it leaves GCC willing to unroll a recursion.
[[gnu::always_inline]] inline uintptr_t StackPointer() {
  return reinterpret_cast<uintptr_t>(__builtin_dwarf_cfa());
}

}  // namespace cleave::internal
