#include "server/rpc/services/intake.h"

#include <algorithm>
#include <stdexcept>

#include <fmt/format.h>

#include "server/rpc/services/messages.h"

namespace cleave::rpc {
namespace {

void ParseSpec(const v1::JobSpec& in, JobSpec& out) {
  if (in.has_batch() && !in.input().empty()) {
    throw std::invalid_argument("a job has an input or a batch of items, not both");
  }
  Parse(in, out);
}

}  // namespace

Intake::Intake(Engine& engine, const v1::JobSpec& spec, uint64_t announced)
    : engine_(engine),
      announced_(announced),
      chunks_(engine.scratch_dir(), Spool::StoredIf(!spec.ephemeral() && !spec.has_batch())),
      items_(engine.scratch_dir()) {
  ParseSpec(spec, spec_);
  Add(spec.input(), spec.batch().items());
}

void Intake::Add(std::string_view chunk, const Items& items) {
  if (!spec_.batch && !items.empty()) {
    throw std::invalid_argument("items were sent for a job whose spec has no batch");
  }
  size_ += chunk.size();
  for (const std::string& item : items) size_ += item.size();
  spec_.item_count += items.size();
  engine_.Check(spec_, std::max(size_, announced_));

  chunks_.Append(chunk);
  for (const std::string& item : items) {
    if (chunks_.size() == 0) {
      items_.Add(item);
    } else {
      chunks_.Append(item);
      items_.Add(chunks_.Finish().view());
    }
  }
}

Submission Intake::Finish() {
  if (announced_ != 0 && size_ != announced_) {
    throw std::invalid_argument(
        fmt::format("input_size is {}, but {} bytes were sent", announced_, size_));
  }
  if (spec_.batch && chunks_.size() > 0) {
    throw std::invalid_argument("the batch ends in a chunk that no item completes");
  }
  Bytes input = spec_.batch ? items_.Finish() : chunks_.Finish();
  if (input.file && !spec_.ephemeral) engine_.Save(input);
  return {.spec = std::move(spec_), .input = std::move(input)};
}

bool IsLarge(const v1::JobSpec& spec) {
  // An item takes no more room packed than it does in a message.
  return (spec.has_batch() ? spec.batch().ByteSizeLong() : spec.input().size()) > kMemoryLimit;
}

void Take(Engine& engine, v1::JobSpec& spec, Submission& out) {
  if (spec.has_batch() || IsLarge(spec)) {
    out = Intake(engine, spec, 0).Finish();
    return;
  }
  ParseSpec(spec, out.spec);
  out.input.size = spec.input().size();
  out.input.data = std::move(*spec.mutable_input());
}

Submission Take(Engine& engine, const v1::JobSpec& common, const JobSpec& spec,
                const JobView& job) {
  if (spec.batch || job.input.size() > kMemoryLimit) {
    v1::JobSpec whole = common;
    whole.mutable_input()->assign(job.input);
    whole.mutable_request_id()->assign(job.request_id);
    return Intake(engine, whole, 0).Finish();
  }
  return SubmissionOf(spec, job);
}

}  // namespace cleave::rpc
