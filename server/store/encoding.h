// How every store turns a job into two strings of bytes: one that is written once, and one that is
// rewritten as the job moves on. The id, claim and request id are the store's own columns.
//
// This is part of the stored format: a change here needs a new format version.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "server/jobs/store.h"

namespace cleave {

// Where the bytes of an input or output are kept.
enum class Place {
  // In the encoding itself.
  kInline,
  // In a row of their own, so that rewriting or listing the job does not move them.
  kRow,
  kBlob,
};

inline Place PlaceOf(const Bytes& bytes) {
  if (bytes.blob != 0) return Place::kBlob;
  return bytes.size <= kHeldInputLimit ? Place::kInline : Place::kRow;
}

// These append to `out`.
void EncodeSpec(const JobSpec& spec, const Bytes& input, std::string& out);
void EncodeStatus(const JobStatus& status, std::string& out);

// Inline bytes come back readable, others with their size. Throws kDataLoss for a damaged encoding.
JobRecord DecodeJob(JobId id, std::string_view request_id, std::string_view spec,
                    std::string_view status);

}  // namespace cleave
