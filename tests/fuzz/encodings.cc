#include <cstring>
#include <stdexcept>
#include <string>
#include <utility>

#include "server/jobs/refusal.h"
#include "server/rpc/services/cursor_token.h"
#include "server/store/encoding.h"
#include "tests/fuzz/fuzz.h"
#include "util/wire.h"

namespace cleave::fuzz {
namespace {

std::pair<std::string, std::string> Encoded(const JobRecord& job) {
  std::pair<std::string, std::string> halves;
  EncodeSpec(*job.spec, job.input, halves.first);
  EncodeStatus(job.status, halves.second);
  return halves;
}

}  // namespace

// Any numbers come back from their token, and any text is refused or gives as many as were asked.
void CursorToken(std::string_view input) {
  if (std::vector<uint64_t> numbers(input.size() / sizeof(uint64_t)); !numbers.empty()) {
    std::memcpy(numbers.data(), input.data(), numbers.size() * sizeof(uint64_t));
    Require(rpc::ParseCursorToken(rpc::MakeCursorToken(numbers), numbers.size(), "t") == numbers);
  }
  for (const size_t count : {1, 4}) {
    const auto numbers = Accepted<std::invalid_argument>(
        [&] { return rpc::ParseCursorToken(std::string(input), count, "t"); });
    Require(!numbers || numbers->size() == count);
  }
}

// The first byte is the size of the spec, which the status follows. A record is reported as
// damaged, or gives a job that can be stored and read again unchanged. No part of one is a record.
void StoredRecord(std::string_view input) {
  if (input.empty()) return;
  const auto decode = [](std::string_view spec, std::string_view status) {
    return Accepted<Refusal>([&] { return DecodeJob(1, "", spec, status); });
  };
  const std::string_view spec = input.substr(1, static_cast<uint8_t>(input[0]));
  const auto job = decode(spec, input.substr(1 + spec.size()));
  // Bytes in a row of their own are not part of the record.
  if (!job || PlaceOf(job->input) == Place::kRow || PlaceOf(job->status.output) == Place::kRow) {
    return;
  }
  const auto [first, second] = Encoded(*job);
  const auto again = decode(first, second);
  Require(again && Encoded(*again) == std::pair(first, second));
  Require(!decode(first.substr(0, first.size() - 1), second));
  Require(!decode(first, second.substr(0, second.size() - 1)));
}

// Fields and the damage after them make up the whole input, and each reads the same when rewritten.
void WireFields(std::string_view input) {
  std::string seen;
  std::string_view rest = input;
  while (const auto field = wire::TakeField(rest)) {
    seen += field->encoded;
    std::string copy;
    wire::Writer out(copy, wire::NumberSize(field->number) + wire::BytesSize(field->bytes.size()));
    out.Number(1, field->number);
    out.Bytes(2, field->bytes);
    std::string_view written = copy;
    Require(wire::TakeField(written).value().number == field->number);
    Require(wire::TakeField(written).value().bytes == field->bytes && written.empty());
  }
  Require(seen.append(rest) == input);
}

}  // namespace cleave::fuzz
