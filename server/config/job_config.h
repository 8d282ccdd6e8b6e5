#pragma once

#include <chrono>
#include <cstdint>

namespace cleave {

// The `limits` section, as far as it concerns jobs.
struct JobLimits {
  uint64_t input_size = uint64_t{1} << 30;
  uint64_t output_size = uint64_t{1} << 30;
  uint64_t batch_items = 10'000'000;
  // For each attempt: the first half and the last half of this many bytes.
  uint64_t log_size = uint64_t{1} << 20;
  // New jobs are refused when the data folder's disk has less than this, or than a tenth of its
  // size if that is smaller.
  uint64_t min_free_disk = uint64_t{256} << 20;
};

// What holds for every job.
struct JobConfig {
  JobLimits limits;
  std::chrono::nanoseconds retention = std::chrono::days(7);
  // Before the first retry. It doubles with each further one, up to 64 times this.
  std::chrono::nanoseconds retry_delay = std::chrono::milliseconds(500);
};

}  // namespace cleave
