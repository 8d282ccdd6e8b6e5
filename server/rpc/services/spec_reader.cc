#include "server/rpc/services/spec_reader.h"

#include "cleave/v1/jobs.pb.h"
#include "server/rpc/transport/call.h"
#include "util/utf8.h"
#include "util/wire.h"

namespace cleave::rpc {
namespace {

using Request = v1::StreamJobsRequest;

std::string_view TakeSpec(std::string_view& request) {
  while (true) {
    const wire::Field field = wire::TakeField(request).value();
    if (field.Is(Request::kSpecsFieldNumber, wire::kBytes)) return field.bytes;
  }
}

// Calls `other` with each of the other fields, and with any damage.
JobView Split(std::string_view spec, auto other) {
  JobView job;
  while (const auto field = wire::TakeField(spec)) {
    if (field->Is(v1::JobSpec::kInputFieldNumber, wire::kBytes)) {
      job.input = field->bytes;
    } else if (field->Is(v1::JobSpec::kRequestIdFieldNumber, wire::kBytes) &&
               IsUtf8(field->bytes)) {
      job.request_id = field->bytes;
    } else {
      other(field->encoded);
    }
  }
  if (!spec.empty()) other(spec);
  return job;
}

}  // namespace

SpecReader::SpecReader(std::string_view request) : rest_(request) {
  while (const auto field = wire::TakeField(request)) {
    if (field->Is(Request::kSpecsFieldNumber, wire::kBytes)) ++jobs_left_;
    if (field->Is(Request::kWaitFieldNumber, wire::kNumber)) wait_ = field->number != 0;
  }
  if (!request.empty()) ThrowNotValid(Request());
}

size_t SpecReader::ReadAlike(size_t most, size_t most_bytes, std::vector<JobView>& jobs) {
  const size_t start = rest_.size();
  common_.clear();
  jobs = {Split(TakeSpec(rest_), [&](std::string_view field) { common_ += field; })};
  while (jobs.size() < std::min(most, jobs_left_)) {
    std::string_view after = rest_;
    std::string_view expected = common_;
    bool alike = true;
    const JobView job = Split(TakeSpec(after), [&](std::string_view field) {
      alike = alike && expected.starts_with(field);
      if (alike) expected.remove_prefix(field.size());
    });
    if (!alike || !expected.empty() || start - after.size() > most_bytes) break;
    jobs.push_back(job);
    rest_ = after;
  }
  jobs_left_ -= jobs.size();
  return start - rest_.size();
}

v1::JobSpec SpecReader::Common() const {
  v1::JobSpec spec;
  // Protobuf reads on past a group, where Split stops, and may find what that should have taken.
  if (!spec.ParseFromString(common_) || !spec.input().empty() || !spec.request_id().empty()) {
    ThrowNotValid(spec);
  }
  return spec;
}

}  // namespace cleave::rpc
