#pragma once

#include <cstddef>
#include <string_view>

namespace cleave::builtin {

// Uninitialised memory, aligned for any number. A large one is on huge pages, which take a fraction
// of the time to fault in and let a scatter stay within the TLB, and goes straight back to the
// system when it is freed.
class Buffer {
 public:
  // Throws std::bad_alloc.
  explicit Buffer(size_t size);
  // A copy of `bytes`.
  explicit Buffer(std::string_view bytes);
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer();

  template <typename T = char>
  T* data() const {
    return static_cast<T*>(data_);
  }

  std::string_view view() const { return {data(), size_}; }

 private:
  size_t size_;
  void* data_;
};

// Makes memory resident, and may change its bytes. Left to a scatter, every thread would fault in
// every bucket's huge page at once, clearing each several times over and holding up a cancel.
void FaultIn(void* data, size_t size);

}  // namespace cleave::builtin
