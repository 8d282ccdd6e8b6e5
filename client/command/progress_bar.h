// A line on the terminal that says how a job is doing. It appears only if standard error is a
// terminal, and only once the job has taken long enough for that to be of interest.
#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "cleave/base/futex.h"
#include "cleave/client/job.h"

namespace cleave::client {

class ProgressBar {
 public:
  ProgressBar();
  ~ProgressBar();

  void ShowUpload(uint64_t bytes, std::optional<uint64_t> total);
  void Show(const Job& job);

 private:
  void Set(std::string text, uint64_t done, uint64_t total);
  void Redraw(Deadline start);

  std::mutex mutex_;
  std::string text_;
  std::optional<double> fraction_;

  Event ended_;
  std::thread thread_;
};

}  // namespace cleave::client
