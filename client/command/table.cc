#include "client/command/table.h"

#include <algorithm>
#include <clocale>
#include <cstdint>
#include <cwchar>
#include <utility>

#include "util/text.h"

namespace cleave::client {
namespace {

struct Extent {
  size_t bytes = 0;
  size_t columns = 0;
};

// The longest front of `text` that takes at most `limit` columns. Needs main's UTF-8 locale.
Extent Measure(std::string_view text, size_t limit = SIZE_MAX) {
  Extent extent;
  while (extent.bytes < text.size()) {
    const std::string_view rest = text.substr(extent.bytes);
    std::mbstate_t state{};
    wchar_t c = 0;
    const size_t length = std::mbrtowc(&c, rest.data(), rest.size(), &state);
    const int width = wcwidth(c);
    const size_t columns = extent.columns + (width < 0 ? 1 : width);
    if (columns > limit) break;
    extent = {extent.bytes + (length == 0 || length > rest.size() ? 1 : length), columns};
  }
  return extent;
}

}  // namespace

std::string_view Clip(std::string_view text, size_t columns) {
  return text.substr(0, Measure(text, columns).bytes);
}

Table::Table(std::vector<std::string> headings) {
  for (std::string& heading : headings) {
    to_right_.push_back(heading.starts_with('>'));
    if (to_right_.back()) heading.erase(0, 1);
  }
  if (!headings.empty()) Add(std::move(headings));
}

void Table::Add(std::vector<std::string> cells) {
  widths_.resize(std::max(widths_.size(), cells.size()));
  to_right_.resize(std::max(to_right_.size(), cells.size()));
  for (size_t i = 0; i < cells.size(); ++i) {
    cells[i] = Printable(cells[i]);
    widths_[i] = std::max(widths_[i], Measure(cells[i]).columns);
  }
  rows_.push_back(std::move(cells));
}

std::string Table::Take() {
  std::string text;
  for (const auto& row : std::exchange(rows_, {})) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths_[i] - Measure(row[i]).columns, ' ');
      line += to_right_[i] ? padding + row[i] : row[i] + padding;
      line += "  ";
    }
    line.erase(line.find_last_not_of(' ') + 1);
    text += line + '\n';
  }
  return text;
}

}  // namespace cleave::client
