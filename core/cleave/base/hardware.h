// What the schedulers need to know about the processor.
#pragma once

#include <cstddef>
#include <cstdint>

namespace cleave::internal {

inline constexpr size_t kCacheLine = 64;

// One step of a spin-wait.
inline void CpuRelax() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

[[gnu::always_inline]] inline uintptr_t StackPointer() {
#if defined(__x86_64__)
  // The frame's address would serve, but asking for it costs the caller a register.
  uintptr_t pointer;
  asm("mov %%rsp, %0" : "=r"(pointer));
  return pointer;
#else
  return reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
#endif
}

}  // namespace cleave::internal
