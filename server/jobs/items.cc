#include "server/jobs/items.h"

#include "server/jobs/refusal.h"

namespace cleave {
namespace {

void PutVarint(std::string& out, uint64_t value) {
  for (; value >= 0x80; value >>= 7) out += static_cast<char>(value | 0x80);
  out += static_cast<char>(value);
}

[[noreturn]] void ThrowDamagedItems() {
  throw Refusal(Refusal::Reason::kDataLoss, "the batch's stored items are damaged");
}

uint64_t TakeVarint(std::string_view& in) {
  uint64_t value = 0;
  for (int shift = 0; shift < 64 && !in.empty(); shift += 7) {
    const auto byte = static_cast<uint8_t>(in.front());
    in.remove_prefix(1);
    value |= uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) return value;
  }
  ThrowDamagedItems();
}

}  // namespace

void ItemWriter::Add(std::string_view item) {
  std::string header;
  PutVarint(header, item.size());
  spool_.Append(header);
  spool_.Append(item);
  ++count_;
}

std::string_view TakeItem(std::string_view& packed) {
  const uint64_t size = TakeVarint(packed);
  if (size > packed.size()) ThrowDamagedItems();
  const std::string_view item = packed.substr(0, size);
  packed.remove_prefix(size);
  return item;
}

std::string ResultHeader(const ItemResult& result) {
  std::string header;
  PutVarint(header, uint64_t{result.attempts} * 2 + (result.bad_input ? 1 : 0));
  PutVarint(header, result.text.size());
  return header;
}

ItemResult TakeResult(std::string_view& packed) {
  const uint64_t flags = TakeVarint(packed);
  return {.attempts = static_cast<uint32_t>(flags / 2),
          .bad_input = flags % 2 == 1,
          .text = TakeItem(packed)};
}

}  // namespace cleave
