// The orders in which records of text are sorted. An order is made for the records of one text, and
// may read anywhere in it. In both ByteOrder and NumberOrder:
//
//   Key(record)            never decreases as records ascend;
//   IsUnique(key)          says that only identical records have that key;
//   Compare(a, b)          orders records with equal keys, and finds only identical ones equal;
//   Focus(first, last)     changes the keys, to better tell apart the records between those two;
//   Sort(records)          sorts on the calling thread.
#pragma once

#include <algorithm>
#include <compare>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>
#include <vector>

namespace cleave::builtin {

// By unsigned bytes, as `LC_ALL=C sort` has it.
class ByteOrder {
 public:
  explicit ByteOrder(std::string_view text) : text_end_(text.end()) {}

  // Seven bytes from after the prefix, then one more than how many there are of eight.
  uint64_t Key(std::string_view record) const {
    if (!prefix_.empty()) {
      const int order = record.substr(0, prefix_.size()).compare(prefix_);
      if (order != 0) return order < 0 ? 0 : ~uint64_t{0};
      record.remove_prefix(prefix_.size());
    }
    return Head<7>(record) + 1;
  }

  static bool IsUnique(uint64_t key) { return (key & 0xff) <= 8; }
  static std::weak_ordering Compare(std::string_view a, std::string_view b) { return a <=> b; }
  void Focus(std::string_view first, std::string_view last);
  std::vector<std::string_view> Sort(std::span<const std::string_view> records) const;

 private:
  // The first kBytes of `bytes` from the top down, padded with zeros, then a byte that counts them
  // and one more. The count puts "a" before "a\0".
  template <size_t kBytes>
  uint64_t Head(std::string_view bytes) const {
    uint64_t word = 0;
    if (text_end_ - bytes.data() >= 8) [[likely]] {
      std::memcpy(&word, bytes.data(), 8);
    } else {
      std::ranges::copy(bytes, reinterpret_cast<char*>(&word));
    }
    const uint64_t count = std::min(bytes.size(), kBytes + 1);
    const uint64_t kept = ~(~uint64_t{0} >> 8 * std::min(count, kBytes));
    return (__builtin_bswap64(word) & kept) | count << 8 * (7 - kBytes);
  }

  const char* text_end_;
  std::string_view prefix_;
};

// By exact value, with -0 before 0 and nan last. Spellings of one value are in byte order. Key and
// Sort throw NotANumber.
class NumberOrder {
 public:
  explicit NumberOrder(std::string_view /*text*/) {}

  static uint64_t Key(std::string_view record);
  static bool IsUnique(uint64_t /*key*/) { return false; }
  static std::weak_ordering Compare(std::string_view a, std::string_view b);
  static void Focus(std::string_view /*first*/, std::string_view /*last*/) {}
  static std::vector<std::string_view> Sort(std::span<const std::string_view> records);
};

}  // namespace cleave::builtin
