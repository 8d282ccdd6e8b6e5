#include "client/command/progress_bar.h"

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <utility>

#include <fmt/format.h>

#include "client/command/console.h"
#include "client/command/views.h"
#include "util/units.h"

namespace cleave::client {

ProgressBar::ProgressBar() {
  if (isatty(STDERR_FILENO) == 0) return;
  thread_ = std::thread([this] {
    using std::chrono::milliseconds;
    const Deadline start = Clock::now();
    for (auto pause = milliseconds(400); !ended_.Wait(DeadlineAfter(pause));
         pause = milliseconds(100)) {
      Redraw(start);
    }
    ShowProgress("");
  });
}

ProgressBar::~ProgressBar() {
  ended_.Set();
  if (thread_.joinable()) thread_.join();
}

void ProgressBar::ShowUpload(uint64_t bytes, std::optional<uint64_t> total) {
  Set("sent " + FormatSize(bytes), bytes, total.value_or(0));
}

void ProgressBar::Show(const Job& job) {
  Set(fmt::format("{} {}", NameOf(job), Situation(job)), job.progress.done, job.progress.total);
}

void ProgressBar::Set(std::string text, uint64_t done, uint64_t total) {
  const std::lock_guard lock(mutex_);
  text_ = std::move(text);
  fraction_.reset();
  if (total > 0) fraction_ = std::min(1.0, static_cast<double>(done) / static_cast<double>(total));
}

void ProgressBar::Redraw(Deadline start) {
  constexpr size_t kBarWidth = 24;
  std::unique_lock lock(mutex_);
  // Until there is something to say, the user may be typing the input.
  if (text_.empty()) return;
  const auto seconds = std::chrono::floor<std::chrono::seconds>(Clock::now() - start).count();
  std::string line = fmt::format("{}:{:02} ", seconds / 60, seconds % 60);
  if (fraction_) {
    const std::string filled(static_cast<size_t>(*fraction_ * kBarWidth), '#');
    line += fmt::format("[{:.<{}}] ", filled, kBarWidth);
  }
  line += text_;
  lock.unlock();
  ShowProgress(line);
}

}  // namespace cleave::client
