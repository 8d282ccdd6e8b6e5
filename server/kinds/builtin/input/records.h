// The ways in which text is made of records. In each of Lines, TrimmedLines and Words:
//
//   ForEach(text, visit)  calls visit(record) for each record in order, without its separator;
//   Before(text, at)      is the place after the last separator before `at`, or 0;
//   After(text, at)       is the place after the first separator from `at` on, or the end.
//
// Text may be cut at those places without changing its records.
#pragma once

#include <string.h>

#include <algorithm>
#include <string_view>
#include <vector>

#include "server/kinds/builtin/input/simd.h"

namespace cleave::builtin {

constexpr bool IsSpace(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

constexpr std::string_view Trim(std::string_view text) {
  while (!text.empty() && IsSpace(text.front())) text.remove_prefix(1);
  while (!text.empty() && IsSpace(text.back())) text.remove_suffix(1);
  return text;
}

// Every byte but the newlines. The last line may lack one.
struct Lines {
  template <typename Visit>
  static void ForEach(std::string_view text, Visit visit) {
    Offsets newlines;
    const char* start = text.data();
    for (size_t at = 0; at < text.size(); at += kScanSize) {
      const size_t count = FindNewlines(text.substr(at, kScanSize), newlines);
      for (size_t i = 0; i < count; ++i) {
        const char* end = text.data() + at + newlines[i];
        visit(std::string_view(start, end));
        start = end + 1;
      }
    }
    if (start != text.end()) visit(std::string_view(start, text.end()));
  }

  static size_t Before(std::string_view text, size_t at) {
    const void* newline = memrchr(text.data(), '\n', at);
    return newline == nullptr ? 0 : static_cast<const char*>(newline) - text.data() + 1;
  }

  static size_t After(std::string_view text, size_t at) {
    return std::min(text.find('\n', at), text.size() - 1) + 1;
  }
};

// Lines without the white space around them, and without the blank ones.
struct TrimmedLines : Lines {
  template <typename Visit>
  static void ForEach(std::string_view text, Visit visit) {
    Lines::ForEach(text, [&visit](std::string_view line) {
      if (const std::string_view trimmed = Trim(line); !trimmed.empty()) visit(trimmed);
    });
  }
};

// Runs of anything but ASCII white space.
struct Words {
  template <typename Visit>
  static void ForEach(std::string_view text, Visit visit) {
    Offsets edges;
    const char* open = nullptr;  // The start of a word that the last scan ended in.
    for (size_t at = 0; at < text.size(); at += kScanSize) {
      const char* base = text.data() + at;
      const size_t count = FindWordEdges(text.substr(at, kScanSize), open != nullptr, edges);
      if (count == 0) continue;
      size_t i = 0;
      if (open != nullptr) visit(std::string_view(open, base + edges[i++]));
      for (; i + 1 < count; i += 2) visit(std::string_view(base + edges[i], base + edges[i + 1]));
      open = i < count ? base + edges[i] : nullptr;
    }
    if (open != nullptr) visit(std::string_view(open, text.end()));
  }

  static size_t Before(std::string_view text, size_t at) {
    while (at > 0 && !IsSpace(text[at - 1])) --at;
    return at;
  }

  static size_t After(std::string_view text, size_t at) {
    while (at < text.size() && !IsSpace(text[at])) ++at;
    return std::min(at + 1, text.size());
  }
};

// `text` in pieces of whole records, each but the last of at least `size` bytes.
template <typename Records>
std::vector<std::string_view> CutPieces(std::string_view text, size_t size) {
  std::vector<std::string_view> pieces;
  while (!text.empty()) {
    pieces.push_back(text.substr(0, Records::After(text, std::min(size, text.size()) - 1)));
    text.remove_prefix(pieces.back().size());
  }
  return pieces;
}

// As much text as a task gets through in a few milliseconds, however short its records are.
inline constexpr size_t kTextPiece = size_t{256} << 10;

template <typename Records>
std::vector<std::string_view> AllRecords(std::string_view text) {
  std::vector<std::string_view> records;
  Records::ForEach(text, [&records](std::string_view record) { records.push_back(record); });
  return records;
}

}  // namespace cleave::builtin
