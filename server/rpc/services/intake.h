// Turns what a client sends into a Submission, whose reply the caller fills in.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "cleave/v1/job.pb.h"
#include "server/jobs/engine.h"

namespace cleave::rpc {

// Gathers the input of one job, piece by piece. Once it has been given more than kMemoryLimit of
// messages, every method blocks, the destructor included.
class Intake {
 public:
  using Items = google::protobuf::RepeatedPtrField<std::string>;

  // `announced` is the size of the whole input, or 0.
  Intake(Engine& engine, const v1::JobSpec& spec, uint64_t announced);

  // As in UploadJobRequest.
  void Add(std::string_view chunk, const Items& items);
  // The result must be submitted.
  Submission Finish();

 private:
  Engine& engine_;
  JobSpec spec_;
  const uint64_t announced_;
  uint64_t size_ = 0;
  // A single job's input, or the start of a batch's next item.
  Spool chunks_;
  ItemWriter items_;
};

// Whether Take blocks.
bool IsLarge(const v1::JobSpec& spec);

// For a job that came whole. Moves from `spec`.
void Take(Engine& engine, v1::JobSpec& spec, Submission& out);
// For one of several jobs that came with `common`, which `spec` was parsed from.
Submission Take(Engine& engine, const v1::JobSpec& common, const JobSpec& spec, const JobView& job);

}  // namespace cleave::rpc
