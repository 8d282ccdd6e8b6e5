#include "server/kinds/builtin/sorting/buffer.h"

#include <sys/mman.h>

#include <algorithm>
#include <new>

namespace cleave::builtin {
namespace {

constexpr size_t kSmallestMapping = size_t{4} << 20;

void* MapHugePages(size_t size) {
  void* data = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (data == MAP_FAILED) throw std::bad_alloc();
  madvise(data, size, MADV_HUGEPAGE);  // Only a hint.
  return data;
}

}  // namespace

Buffer::Buffer(size_t size)
    : size_(size), data_(size < kSmallestMapping ? operator new(size) : MapHugePages(size)) {}

Buffer::Buffer(std::string_view bytes) : Buffer(bytes.size()) { std::ranges::copy(bytes, data()); }

Buffer::~Buffer() {
  if (size_ < kSmallestMapping) {
    operator delete(data_);
  } else {
    munmap(data_, size_);
  }
}

void FaultIn(void* data, size_t size) {
  constexpr size_t kSmallestPage = 4096;
  for (size_t at = 0; at < size; at += kSmallestPage) static_cast<char*>(data)[at] = 0;
}

}  // namespace cleave::builtin
