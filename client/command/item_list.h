// Reads the items of a batch from a list, as people's editors and programs write one.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "cleave/client/input.h"

namespace cleave::client {

// An Items. In a list of lines, a byte-order mark, blank lines and the kind of line ending do not
// matter. Where NUL ends each item, every other byte is kept. Throws InvalidRequest.
class ItemList {
 public:
  ItemList(Input input, bool nul_separated)
      : input_(std::move(input)), nul_separated_(nul_separated) {}

  std::optional<std::string_view> operator()();

 private:
  std::optional<std::string_view> NextPiece();
  bool ReadMore();

  Input input_;
  bool nul_separated_;
  uint64_t offset_ = 0;
  uint64_t items_ = 0;
  bool ended_ = false;
  // Holds unused input from `begin_` to `end_`.
  std::string buffer_;
  size_t begin_ = 0;
  size_t end_ = 0;
};

}  // namespace cleave::client
