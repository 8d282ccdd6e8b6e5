// The orders in which records of text are sorted. An order is made for the records of one text, and
// may read anywhere in it. In both ByteOrder and NumberOrder:
//
//   Key(record)            never decreases as records ascend;
//   IsUnique(key)          says that only identical records have that key;
//   Compare(a, b)          orders records with equal keys, and finds only identical ones equal;
//   Focus(first, last)     changes the keys, to better tell apart the records between those two;
//   Sort(records)          gives their indexes in order, working on the calling thread.
#pragma once

#include <compare>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "server/kinds/builtin/input/head.h"

namespace cleave::builtin {

// By unsigned bytes, as `LC_ALL=C sort` has it.
class ByteOrder {
 public:
  explicit ByteOrder(std::string_view text) : text_end_(text.end()) {}

  // The head of what follows the prefix. Adding one keeps 0 for records before the prefix.
  uint64_t Key(std::string_view record) const {
    if (!prefix_.empty()) {
      const int order = record.substr(0, prefix_.size()).compare(prefix_);
      if (order != 0) return order < 0 ? 0 : ~uint64_t{0};
      record.remove_prefix(prefix_.size());
    }
    return Head<7>(record, text_end_) + 1;
  }

  static bool IsUnique(uint64_t key) { return (key & 0xff) <= 8; }
  static std::weak_ordering Compare(std::string_view a, std::string_view b) { return a <=> b; }
  void Focus(std::string_view first, std::string_view last);
  std::vector<uint32_t> Sort(std::span<const std::string_view> records) const;

 private:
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
  static std::vector<uint32_t> Sort(std::span<const std::string_view> records);
};

}  // namespace cleave::builtin
