#include "server/jobs/items.h"

#include "server/jobs/refusal.h"
#include "util/varint.h"

namespace cleave {
namespace {

[[noreturn]] void ThrowDamagedItems() {
  throw Refusal(Refusal::Reason::kDataLoss, "the batch's stored items are damaged");
}

uint64_t TakeNumber(std::string_view& packed) {
  const std::optional<uint64_t> number = TakeVarint(packed);
  if (!number) ThrowDamagedItems();
  return *number;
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
  const uint64_t size = TakeNumber(packed);
  if (size > packed.size()) ThrowDamagedItems();
  const std::string_view item = packed.substr(0, size);
  packed.remove_prefix(size);
  return item;
}

Bytes PackResult(const ItemResult& result, const std::filesystem::path& scratch_dir) {
  std::string header;
  PutVarint(header, uint64_t{result.attempts} * 2 + (result.bad_input ? 1 : 0));
  PutVarint(header, result.text.size());
  Spool packed(scratch_dir);
  packed.Append(header);
  packed.Append(result.text);
  return packed.Finish();
}

ItemResult TakeResult(std::string_view& packed) {
  const uint64_t flags = TakeNumber(packed);
  return {.attempts = static_cast<uint32_t>(flags / 2),
          .bad_input = flags % 2 == 1,
          .text = TakeItem(packed)};
}

}  // namespace cleave
