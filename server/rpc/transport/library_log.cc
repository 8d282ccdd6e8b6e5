#include "server/rpc/transport/library_log.h"

#include <spdlog/spdlog.h>

#include "util/text.h"

// Current releases of both libraries log through Abseil; Debian's have a hook each.
#if __has_include(<absl/log/log_sink.h>)
#include <mutex>

#include <absl/log/globals.h>
#include <absl/log/initialize.h>
#include <absl/log/log_sink.h>
#include <absl/log/log_sink_registry.h>
#else
#include <google/protobuf/stubs/logging.h>
#include <grpc/support/log.h>
#endif

namespace cleave::rpc {
namespace {

void LogLibraryLine(std::string_view line) {
  // The process is about to abort, and the log's queue would go with it.
  if (line.starts_with("assertion failed") || line.starts_with("CHECK failed")) {
    fmt::print(stderr, "{}\n", line);
  }
  spdlog::debug("grpc: {}", Printable(line));
}

}  // namespace

#if __has_include(<absl/log/log_sink.h>)

void RouteLibraryLogs() {
  struct Sink : absl::LogSink {
    void Send(const absl::LogEntry& entry) override { LogLibraryLine(entry.text_message()); }
  };
  static std::once_flag once;
  std::call_once(once, [] {
    absl::InitializeLog();
    absl::SetStderrThreshold(absl::LogSeverityAtLeast::kFatal);
    absl::AddLogSink(new Sink);
  });
}

#else

void RouteLibraryLogs() {
  gpr_set_log_function([](gpr_log_func_args* entry) { LogLibraryLine(entry->message); });
  google::protobuf::SetLogHandler([](google::protobuf::LogLevel, const char*, int,
                                     const std::string& line) { LogLibraryLine(line); });
}

#endif

}  // namespace cleave::rpc
