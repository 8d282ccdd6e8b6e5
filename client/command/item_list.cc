#include "client/command/item_list.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include <fmt/format.h>

#include "cleave/client/error.h"
#include "util/text.h"

namespace cleave::client {

std::optional<std::string_view> ItemList::operator()() {
  if (nul_separated_) return NextPiece();
  while (std::optional<std::string_view> line = NextPiece()) {
    if (items_ == 0 && (line->starts_with("\xff\xfe") || line->starts_with("\xfe\xff"))) {
      throw InvalidRequest("the list of items is UTF-16; save it as UTF-8");
    }
    if (line->find('\0') != std::string_view::npos) {
      throw InvalidRequest(fmt::format(
          "item {} has a NUL byte; give -0 if that is what separates the items, or save the list "
          "as UTF-8",
          items_ + 1));
    }
    // Not only on the first line: lists get joined with cat.
    line = SkipByteOrderMark(*line);
    if (line->find_first_not_of(" \t") == std::string_view::npos) continue;
    ++items_;
    return line;
  }
  return std::nullopt;
}

// Up to the next separator. CRLF makes a line and a blank one.
std::optional<std::string_view> ItemList::NextPiece() {
  const auto separates = [this](char c) {
    return nul_separated_ ? c == 0 : c == '\n' || c == '\r';
  };
  size_t length = 0;
  do {
    const std::string_view unused(buffer_.data() + begin_, end_ - begin_);
    length = std::find_if(unused.begin() + length, unused.end(), separates) - unused.begin();
    if (length < unused.size()) {
      begin_ += length + 1;
      return unused.substr(0, length);
    }
  } while (ReadMore());
  if (length == 0) return std::nullopt;
  begin_ = end_;
  return std::string_view(buffer_.data() + end_ - length, length);
}

bool ItemList::ReadMore() {
  constexpr size_t kReadSize = 64 << 10;
  if (ended_) return false;
  if (begin_ > 0) std::memmove(buffer_.data(), buffer_.data() + begin_, end_ - begin_);
  end_ -= std::exchange(begin_, 0);
  buffer_.resize(std::max(buffer_.size(), end_ + kReadSize));
  const size_t count = input_.read(offset_, {buffer_.data() + end_, kReadSize});
  offset_ += count;
  end_ += count;
  ended_ = count == 0;
  return !ended_;
}

}  // namespace cleave::client
