// The messages between the daemon and a worker. docs/worker-protocol.md is the specification.
#pragma once

#include <cstdint>
#include <list>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace cleave {

// Appends "VERB LENGTH LENGTH...\n" and then the fields.
void EncodeMessage(std::string_view verb, std::span<const std::string_view> fields,
                   std::string& out);

// Messages on their way to a worker. Small fields are gathered; a large one is sent from where it
// lies, and must stay there until then.
class Requests {
 public:
  void Add(std::string_view verb, std::span<const std::string_view> fields);
  void AddEncoded(std::string_view message) { gathered_ += message; }

  // The next stretch to send. Empty when all is sent.
  std::string_view next() const;
  void MarkSent(size_t count);

 private:
  struct LargeField {
    // How much of `gathered_` goes before it.
    size_t place;
    std::string_view unsent;
  };

  bool at_large_field() const { return !large_.empty() && large_.front().place == sent_; }

  std::string gathered_;
  size_t sent_ = 0;
  std::list<LargeField> large_;
};

struct WorkerReply {
  enum class Verb : uint8_t { kResult, kError, kInvalid, kSplit };

  Verb verb = Verb::kResult;
  // Exactly one, unless the verb is kSplit.
  std::vector<std::string_view> fields;
};

// A reply that outlives the reader's buffer.
class KeptReply {
 public:
  KeptReply() = default;
  explicit KeptReply(const WorkerReply& reply)
      : verb_(reply.verb), fields_(reply.fields.begin(), reply.fields.end()) {}

  WorkerReply View() const { return {verb_, {fields_.begin(), fields_.end()}}; }

 private:
  WorkerReply::Verb verb_{};
  std::vector<std::string> fields_;
};

// The message completes a sentence about the worker, such as: sent "hi", which is not a reply
class ProtocolError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct ReplyLimits {
  uint64_t bytes = 0;
  uint64_t fields = 0;
};

// Turns a worker's bytes, however they are cut, into replies.
class ReplyReader {
 public:
  void Append(std::string_view bytes);

  // The next whole reply, valid until the next call of either function, or null. Throws
  // ProtocolError as soon as what has arrived cannot be a reply within the limits.
  const WorkerReply* Next(const ReplyLimits& limits);

  std::string_view unread() const { return std::string_view(buffer_).substr(start_); }

 private:
  bool ReadHeader(const ReplyLimits& limits);
  void ParseLengths(std::string_view header, const ReplyLimits& limits);

  std::string buffer_;
  size_t start_ = 0;
  // How much of an unfinished header is known to hold no newline.
  size_t searched_ = 0;

  // Between a header and the last of its fields.
  bool in_body_ = false;
  std::vector<uint64_t> lengths_;
  uint64_t body_size_ = 0;
  WorkerReply reply_;
};

}  // namespace cleave
