// Text in aligned columns.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace cleave::client {

// As much of printable `text` as fits in `columns` of a terminal.
std::string_view Clip(std::string_view text, size_t columns);

class Table {
 public:
  // A heading that begins with '>' is aligned to the right. Without headings, all go to the left.
  explicit Table(std::vector<std::string> headings = {});

  // The cells may be any bytes.
  void Add(std::vector<std::string> cells);

  // The lines added since the last call. Columns never become narrower.
  std::string Take();

 private:
  std::vector<bool> to_right_;
  std::vector<size_t> widths_;
  std::vector<std::vector<std::string>> rows_;
};

}  // namespace cleave::client
