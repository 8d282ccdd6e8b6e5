#include "server/kinds/builtin/input/simd.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "server/kinds/builtin/input/simd.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace cleave::builtin::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// One bit of a mask for each byte of a block.
constexpr size_t kBlock = 64;
using Bytes = hn::CappedTag<uint8_t, kBlock>;

template <typename T>
size_t CountLessOf(std::string_view bytes, T limit) {
  const hn::ScalableTag<T> tag;
  const size_t step = hn::Lanes(tag) * sizeof(T);
  size_t count = 0;
  size_t at = 0;
  for (; at + step <= bytes.size(); at += step) {
    const auto values = hn::LoadU(tag, reinterpret_cast<const T*>(bytes.data() + at));
    count += hn::CountTrue(tag, hn::Lt(values, hn::Set(tag, limit)));
  }
  for (; at < bytes.size(); at += sizeof(T)) {
    T value;
    std::memcpy(&value, bytes.data() + at, sizeof(T));
    count += value < limit;
  }
  return count;
}

size_t CountLessF64(std::string_view bytes, double limit) { return CountLessOf(bytes, limit); }
size_t CountLessI64(std::string_view bytes, int64_t limit) { return CountLessOf(bytes, limit); }

struct IsNewline {
  HWY_INLINE auto operator()(hn::Vec<Bytes> bytes) const {
    return hn::Eq(bytes, hn::Set(Bytes(), '\n'));
  }
};

struct IsWhiteSpace {
  HWY_INLINE auto operator()(hn::Vec<Bytes> bytes) const {
    const auto from_tab = hn::Sub(bytes, hn::Set(Bytes(), '\t'));
    return hn::Or(hn::Eq(bytes, hn::Set(Bytes(), ' ')),
                  hn::Lt(from_tab, hn::Set(Bytes(), '\r' - '\t' + 1)));
  }
};

// A bit for each of the first bytes of `text`, up to a block of them, that passes `Test`.
template <typename Test>
HWY_INLINE uint64_t BlockMask(std::string_view text) {
  std::array<uint8_t, kBlock> padded;
  const auto* block = reinterpret_cast<const uint8_t*>(text.data());
  if (HWY_UNLIKELY(text.size() < kBlock)) {
    std::fill(std::ranges::copy(text, padded.begin()).out, padded.end(), 0);
    block = padded.data();
  }
  __builtin_prefetch(text.data() + kScanSize);  // For the next scan, which is on another page.
  uint64_t mask = 0;
  for (size_t at = 0; at < kBlock; at += hn::Lanes(Bytes())) {
    uint64_t bits = 0;
    hn::StoreMaskBits(Bytes(), Test()(hn::LoadU(Bytes(), block + at)),
                      reinterpret_cast<uint8_t*>(&bits));
    mask |= bits << at;
  }
  return mask;
}

// Has no branch that depends on the mask.
HWY_INLINE uint32_t* StoreOffsets(uint64_t mask, size_t base, uint32_t* offsets) {
  const hn::CappedTag<uint32_t, kBlock> tag;
  for (size_t at = 0; at < kBlock; at += hn::Lanes(tag)) {
    const uint64_t bits = mask >> at;
    const auto chosen = hn::LoadMaskBits(tag, reinterpret_cast<const uint8_t*>(&bits));
    const auto all = hn::Add(hn::Iota(tag, 0), hn::Set(tag, base + at));
    hn::StoreU(hn::Compress(all, chosen), tag, offsets);
    offsets += hn::CountTrue(tag, chosen);
  }
  return offsets;
}

size_t Newlines(std::string_view text, uint32_t* offsets) {
  uint32_t* end = offsets;
  for (size_t at = 0; at < text.size(); at += kBlock) {
    end = StoreOffsets(BlockMask<IsNewline>(text.substr(at)), at, end);
  }
  return end - offsets;
}

size_t WordEdges(std::string_view text, bool starts_in_word, uint32_t* offsets) {
  uint32_t* end = offsets;
  uint64_t after_space = starts_in_word ? 0 : 1;
  for (size_t at = 0; at < text.size(); at += kBlock) {
    const uint64_t spaces = BlockMask<IsWhiteSpace>(text.substr(at));
    uint64_t edges = spaces ^ (spaces << 1 | after_space);
    if (const size_t rest = text.size() - at; rest < kBlock) edges &= (uint64_t{1} << rest) - 1;
    after_space = spaces >> (kBlock - 1);
    end = StoreOffsets(edges, at, end);
  }
  return end - offsets;
}

}  // namespace cleave::builtin::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cleave::builtin {

HWY_EXPORT(CountLessF64);
HWY_EXPORT(CountLessI64);
HWY_EXPORT(Newlines);
HWY_EXPORT(WordEdges);

size_t CountLess(std::string_view bytes, double limit) {
  return HWY_DYNAMIC_DISPATCH(CountLessF64)(bytes, limit);
}

size_t CountLess(std::string_view bytes, int64_t limit) {
  return HWY_DYNAMIC_DISPATCH(CountLessI64)(bytes, limit);
}

size_t FindNewlines(std::string_view text, Offsets& offsets) {
  return HWY_DYNAMIC_DISPATCH(Newlines)(text, offsets.data());
}

size_t FindWordEdges(std::string_view text, bool starts_in_word, Offsets& offsets) {
  return HWY_DYNAMIC_DISPATCH(WordEdges)(text, starts_in_word, offsets.data());
}

}  // namespace cleave::builtin
#endif
