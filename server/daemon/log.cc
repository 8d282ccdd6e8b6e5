#include "server/daemon/log.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <mutex>
#include <system_error>
#include <thread>

#include <absl/strings/str_replace.h>
#include <absl/time/time.h>
#include <spdlog/sinks/base_sink.h>
#include <spdlog/spdlog.h>

#include "cleave/base/futex.h"
#include "util/file.h"

namespace cleave {
namespace {

constexpr size_t kMostQueuedLogBytes = 1 << 20;
constexpr size_t kLongestLogMessage = 16 << 10;
constexpr auto kLastLinesPatience = std::chrono::seconds(1);

std::string FormatLogLine(const spdlog::details::log_msg& message, LogFormat format) {
  const std::string time =
      absl::FormatTime("%Y-%m-%dT%H:%M:%E3SZ", absl::FromChrono(message.time), absl::UTCTimeZone());
  const auto level = spdlog::level::to_string_view(message.level);
  const std::string_view whole(message.payload.data(), message.payload.size());
  std::string text = Printable(whole.substr(0, kLongestLogMessage));
  if (whole.size() > kLongestLogMessage) text += "...";
  if (format == LogFormat::kText) return fmt::format("{} {:7} {}\n", time, level, text);
  // Printable has left nothing else that JSON escapes.
  absl::StrReplaceAll({{"\\", "\\\\"}, {"\"", "\\\""}}, &text);
  return fmt::format("{{\"time\":\"{}\",\"level\":\"{}\",\"message\":\"{}\"}}\n", time, level,
                     text);
}

}  // namespace

// spdlog's own asynchronous logger joins its thread at exit, which never ends if nobody reads.
class Log::Sink : public spdlog::sinks::base_sink<spdlog::details::null_mutex> {
 public:
  std::atomic<LogFormat> format = LogFormat::kText;
  std::atomic<uint64_t> dropped = 0;

  void WriteUntilClosed() {
    for (std::string lines; !(lines = Take()).empty();) {
      try {
        WriteAll(STDERR_FILENO, lines, "log");
      } catch (const std::system_error&) {
        dropped += std::ranges::count(lines, '\n');
      }
    }
    finished_.Set();
  }

  void Close() {
    std::unique_lock lock(queue_mutex_);
    closing_ = true;
    changed_.notify_all();
    lock.unlock();
    finished_.Wait(DeadlineAfter(kLastLinesPatience));
  }

 private:
  void sink_it_(const spdlog::details::log_msg& message) override {
    const std::string line = FormatLogLine(message, format);
    const std::lock_guard lock(queue_mutex_);
    if (queued_.size() >= kMostQueuedLogBytes) {
      ++dropped;
      return;
    }
    queued_ += line;
    changed_.notify_all();
  }

  void flush_() override {}

  // Empty once the sink is closing and all is written.
  std::string Take() {
    std::unique_lock lock(queue_mutex_);
    changed_.wait(lock, [&] { return closing_ || !queued_.empty(); });
    return std::exchange(queued_, {});
  }

  std::mutex queue_mutex_;
  std::condition_variable changed_;
  std::string queued_;
  bool closing_ = false;
  Event finished_;
};

Log::Log(const LogConfig& config) : sink_(std::make_shared<Sink>()) {
  spdlog::set_default_logger(std::make_shared<spdlog::logger>("cleaved", sink_));
  Configure(config);
  std::thread writer(&Sink::WriteUntilClosed, sink_);
  pthread_setname_np(writer.native_handle(), "log");
  writer.detach();
}

void Log::Close() { sink_->Close(); }

void Log::Configure(const LogConfig& config) {
  sink_->format = config.format;
  spdlog::set_level(spdlog::level::from_str(std::string(kLogLevelNames[config.level])));
}

uint64_t Log::dropped_lines() const { return sink_->dropped; }

}  // namespace cleave
