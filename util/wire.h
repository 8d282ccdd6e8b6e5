// Protobuf's encoding, a field at a time. A message is its fields one after another, so what many
// messages share can be encoded or parsed once, and bulk can be copied straight to its place.
// Generated code does everything else.
#pragma once

#include <bit>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "util/varint.h"

namespace cleave::wire {

enum Type : uint8_t { kNumber = 0, kFixed64 = 1, kBytes = 2, kFixed32 = 5 };

// These take field numbers below 16, whose tags are one byte.

constexpr size_t VarintSize(uint64_t number) { return (std::bit_width(number | 1) + 6) / 7; }
constexpr size_t NumberSize(uint64_t number) { return 1 + VarintSize(number); }
constexpr size_t BytesSize(size_t length) { return NumberSize(length) + length; }

class Writer {
 public:
  // Appends to `message` exactly `size` bytes, as the functions above give them.
  Writer(std::string& message, size_t size) {
    message.resize(message.size() + size);
    at_ = message.data() + message.size() - size;
  }

  void Number(int field, uint64_t number) { Tagged(field, kNumber, number); }
  void Bytes(int field, std::string_view bytes) {
    Header(field, bytes.size());
    Encoded(bytes);
  }
  // What precedes a field of `length` bytes.
  void Header(int field, size_t length) { Tagged(field, kBytes, length); }
  void Encoded(std::string_view bytes) { at_ += bytes.copy(at_, bytes.size()); }

 private:
  void Tagged(int field, Type type, uint64_t number) {
    *at_++ = static_cast<char>(field << 3 | type);
    at_ = WriteVarint(at_, number);
  }

  char* at_;
};

inline std::string Header(int field, size_t length) {
  std::string header;
  Writer(header, NumberSize(length)).Header(field, length);
  return header;
}

struct Field {
  bool Is(int field, Type type) const { return tag == static_cast<uint64_t>(field << 3 | type); }
  // These do nothing unless this is that field.
  void Read(int field, uint64_t& value) const {
    if (Is(field, kNumber)) value = number;
  }
  void Read(int field, std::string_view& value) const {
    if (Is(field, kBytes)) value = bytes;
  }

  uint64_t tag = 0;
  // Whichever the type has.
  uint64_t number = 0;
  std::string_view bytes;
  // With its tag.
  std::string_view encoded;
};

// Takes the first field off `message`. Nothing if that is empty or damaged, and then it stays as it
// is. Groups, which proto3 lacks, count as damage.
[[gnu::always_inline]] inline std::optional<Field> TakeField(std::string_view& message) {
  std::string_view rest = message;
  Field field{.tag = TakeVarint(rest).value_or(0)};
  if (field.tag >> 3 == 0) return std::nullopt;
  const auto type = static_cast<Type>(field.tag & 7);
  std::optional<uint64_t> number;
  if (type == kNumber || type == kBytes) number = TakeVarint(rest);
  if (type == kFixed64 || type == kFixed32) number = type == kFixed64 ? 8 : 4;
  if (!number || (type != kNumber && *number > rest.size())) return std::nullopt;
  if (type == kNumber) {
    field.number = *number;
  } else {
    field.bytes = {rest.begin(), rest.begin() + *number};
    rest.remove_prefix(*number);
  }
  field.encoded = {message.begin(), rest.begin()};
  message = rest;
  return field;
}

}  // namespace cleave::wire
