// The rows that one commit adds to the `jobs` table, encoded in one string. The daybook stores that
// string, so this is part of the stored format. A sheet never changes, and is for any thread.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "server/jobs/store.h"

namespace cleave::sqlite {

struct JobRow {
  // Throws kDataLoss.
  JobRecord Decode() const;

  JobId id;
  State state;
  Time end_time;
  std::string_view request_id;
  std::string_view spec;
  std::string_view status;
};

class Sheet {
 public:
  // Of the new jobs among `writes`.
  explicit Sheet(std::span<const JobWrite> writes);
  // Throws kDataLoss.
  explicit Sheet(std::string encoded);
  // Its rows point into it.
  Sheet(const Sheet&) = delete;
  Sheet& operator=(const Sheet&) = delete;

  std::string_view encoded() const { return encoded_; }
  // In order of id.
  std::span<const JobRow> rows() const { return rows_; }

 private:
  const std::string encoded_;
  std::vector<JobRow> rows_;
};

}  // namespace cleave::sqlite
