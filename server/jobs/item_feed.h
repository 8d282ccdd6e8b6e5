// Hands out the items of a batch that have no result yet, in order. For one thread at a time.
#pragma once

#include <cstdint>
#include <map>
#include <string_view>

#include "server/jobs/bytes.h"

namespace cleave {

struct Item {
  uint64_t index = 0;
  std::string_view input;
  uint32_t failures = 0;
};

class ItemFeed {
 public:
  // `input` is readable, and lives on here for as long as the items do.
  ItemFeed(Bytes input, uint64_t count);
  ItemFeed(const ItemFeed&) = delete;
  ItemFeed& operator=(const ItemFeed&) = delete;

  // Leaves items out. Only before the first Next, and only those that are not left out already.
  void Skip(uint64_t first, uint64_t count);
  bool Skips(uint64_t index) const;

  uint64_t remaining() const { return remaining_; }
  // Needs remaining() > 0.
  Item Next();

 private:
  const Bytes input_;
  std::string_view rest_;
  // Where the input's pages have not been released yet.
  const char* resident_;
  uint64_t next_ = 0;
  uint64_t remaining_;
  // From the first index of a range to the one past it.
  std::map<uint64_t, uint64_t> skipped_;
};

}  // namespace cleave
