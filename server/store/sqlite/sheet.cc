#include "server/store/sqlite/sheet.h"

#include <algorithm>
#include <utility>

#include "server/jobs/refusal.h"
#include "server/store/encoding.h"
#include "util/wire.h"

namespace cleave::sqlite {
namespace {

// Each row has all of these, in this order.
enum Column : uint8_t { kId = 1, kState, kEndTime, kRequestId, kSpec, kStatus };

std::string EncodeRows(std::span<const JobWrite> writes) {
  constexpr size_t kUsualRow = 192;
  std::string encoded;
  encoded.reserve(writes.size() * kUsualRow);
  std::string spec;
  std::string status;
  for (const JobWrite& write : writes) {
    if (!write.is_new) continue;
    const JobRecord& job = write.record;
    spec.clear();
    EncodeSpec(*job.spec, job.input, spec);
    status.clear();
    EncodeStatus(job.status, status);
    const auto state = static_cast<uint64_t>(job.status.state);
    const uint64_t end_time = job.status.end_time.time_since_epoch().count();
    wire::Writer out(encoded, wire::NumberSize(job.id) + wire::NumberSize(state) +
                                  wire::NumberSize(end_time) +
                                  wire::BytesSize(job.spec->request_id.size()) +
                                  wire::BytesSize(spec.size()) + wire::BytesSize(status.size()));
    out.Number(kId, job.id);
    out.Number(kState, state);
    out.Number(kEndTime, end_time);
    out.Bytes(kRequestId, job.spec->request_id);
    out.Bytes(kSpec, spec);
    out.Bytes(kStatus, status);
  }
  return encoded;
}

}  // namespace

JobRecord JobRow::Decode() const { return DecodeJob(id, request_id, spec, status); }

Sheet::Sheet(std::span<const JobWrite> writes) : Sheet(EncodeRows(writes)) {}

Sheet::Sheet(std::string encoded) : encoded_(std::move(encoded)) {
  std::string_view rest = encoded_;
  JobRow row{};
  while (const auto field = wire::TakeField(rest)) {
    if (field->Is(kId, wire::kNumber)) row.id = static_cast<JobId>(field->number);
    if (field->Is(kState, wire::kNumber)) row.state = static_cast<State>(field->number);
    if (field->Is(kEndTime, wire::kNumber)) row.end_time = Time(Time::duration(field->number));
    field->Read(kRequestId, row.request_id);
    field->Read(kSpec, row.spec);
    field->Read(kStatus, row.status);
    if (field->Is(kStatus, wire::kBytes)) rows_.push_back(row);
  }
  if (!rest.empty()) throw Refusal(Refusal::Reason::kDataLoss, "the store's daybook is damaged");
  // A row that goes at the end of the table needs no search, and leaves its page full.
  if (!std::ranges::is_sorted(rows_, {}, &JobRow::id)) std::ranges::sort(rows_, {}, &JobRow::id);
}

}  // namespace cleave::sqlite
