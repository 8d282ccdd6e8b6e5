#include "server/kinds/process/protocol.h"

#include <algorithm>
#include <array>
#include <charconv>

#include <fmt/format.h>

#include "util/text.h"
#include "util/units.h"

namespace cleave {
namespace {

// In the order of WorkerReply::Verb.
constexpr std::array<std::string_view, 4> kReplyVerbs = {"result", "error", "invalid", "split"};
// A space and the digits of the largest 64-bit number.
constexpr size_t kLongestLength = 21;

[[noreturn]] void NotAReply(std::string_view header) {
  throw ProtocolError(
      fmt::format(R"(sent {}, but a reply starts with the line "result LENGTH", "error LENGTH", )"
                  R"("invalid LENGTH" or "split LENGTH...")",
                  Quote(header)));
}

[[noreturn]] void TooManyFields(const ReplyLimits& limits) {
  throw ProtocolError(fmt::format("split a task into more than max_tasks ({})", limits.fields));
}

void EncodeHeader(std::string_view verb, std::span<const std::string_view> fields,
                  std::string& out) {
  out += verb;
  for (const std::string_view field : fields) {
    const fmt::format_int length(field.size());
    out += ' ';
    out.append(length.data(), length.size());
  }
  out += '\n';
}

}  // namespace

void EncodeMessage(std::string_view verb, std::span<const std::string_view> fields,
                   std::string& out) {
  EncodeHeader(verb, fields, out);
  for (const std::string_view field : fields) out += field;
}

void Requests::Add(std::string_view verb, std::span<const std::string_view> fields) {
  constexpr size_t kLarge = 64 << 10;
  EncodeHeader(verb, fields, gathered_);
  for (const std::string_view field : fields) {
    if (field.size() < kLarge) {
      gathered_ += field;
    } else {
      large_.push_back({gathered_.size(), field});
    }
  }
}

std::string_view Requests::next() const {
  if (at_large_field()) return large_.front().unsent;
  const size_t end = large_.empty() ? gathered_.size() : large_.front().place;
  return std::string_view(gathered_).substr(sent_, end - sent_);
}

void Requests::MarkSent(size_t count) {
  if (!at_large_field()) {
    sent_ += count;
    return;
  }
  large_.front().unsent.remove_prefix(count);
  if (large_.front().unsent.empty()) large_.pop_front();
}

void ReplyReader::Append(std::string_view bytes) {
  buffer_.erase(0, start_);
  start_ = 0;
  if (in_body_) buffer_.reserve(body_size_);
  buffer_ += bytes;
}

const WorkerReply* ReplyReader::Next(const ReplyLimits& limits) {
  if (!in_body_ && !ReadHeader(limits)) return nullptr;
  in_body_ = unread().size() < body_size_;
  if (in_body_) return nullptr;
  reply_.fields.clear();
  for (const uint64_t length : lengths_) {
    reply_.fields.push_back(unread().substr(0, length));
    start_ += length;
  }
  return &reply_;
}

bool ReplyReader::ReadHeader(const ReplyLimits& limits) {
  const size_t newline = unread().find('\n', searched_);
  const bool whole = newline != std::string_view::npos;
  const std::string_view header = unread().substr(0, newline);
  const std::string_view verb = header.substr(0, header.find(' '));

  // Nonsense may never have a newline, so an unfinished header is judged too.
  const bool verb_is_whole = whole || verb.size() < header.size();
  const auto* known = std::ranges::find_if(kReplyVerbs, [&](std::string_view name) {
    return verb_is_whole ? name == verb : name.starts_with(verb);
  });
  if (known == kReplyVerbs.end()) NotAReply(header);
  if (!whole) {
    if (header.find_first_not_of(" 0123456789", std::max(searched_, verb.size())) < header.size()) {
      NotAReply(header);
    }
    if ((header.size() - verb.size()) / kLongestLength > limits.fields) TooManyFields(limits);
    searched_ = header.size();
    return false;
  }

  reply_.verb = static_cast<WorkerReply::Verb>(known - kReplyVerbs.begin());
  ParseLengths(header, limits);
  if (reply_.verb != WorkerReply::Verb::kSplit && lengths_.size() != 1) NotAReply(header);
  start_ += newline + 1;
  searched_ = 0;
  return true;
}

void ReplyReader::ParseLengths(std::string_view header, const ReplyLimits& limits) {
  lengths_.clear();
  body_size_ = 0;
  const char* const end = header.data() + header.size();
  for (const char* at = header.data() + std::min(header.find(' '), header.size()); at != end;) {
    // Joining an empty list leaves a space at the end.
    if (*at == ' ' && at + 1 == end) break;
    uint64_t length = 0;
    const auto [after, error] = std::from_chars(at + 1, end, length);
    if (*at != ' ' || error != std::errc()) NotAReply(header);
    if (length > limits.bytes - body_size_) {
      throw ProtocolError("sent a reply past the output limit of " + FormatSize(limits.bytes));
    }
    if (lengths_.size() == limits.fields) TooManyFields(limits);
    lengths_.push_back(length);
    body_size_ += length;
    at = after;
  }
}

}  // namespace cleave
