#include "server/metrics/process_metrics.h"

#include <sys/resource.h>
#include <unistd.h>

#include <cmath>
#include <ctime>
#include <filesystem>
#include <iterator>
#include <string>
#include <vector>

#include <absl/strings/str_split.h>

#include "util/file.h"

namespace cleave {
namespace {

// Before main, which is near enough.
const auto kProcessStart = std::chrono::system_clock::now();

double SoftLimit(int resource) {
  rlimit limit{};
  getrlimit(resource, &limit);
  return limit.rlim_cur == RLIM_INFINITY ? INFINITY : static_cast<double>(limit.rlim_cur);
}

double OpenDescriptors() {
  const std::filesystem::directory_iterator listing("/proc/self/fd");
  // One of them is the listing's own.
  return static_cast<double>(std::distance(begin(listing), end(listing)) - 1);
}

}  // namespace

void AddProcessMetrics(Families& out) {
  out.Counter("process_cpu_seconds_total", "User and system CPU time.",
              static_cast<double>(std::clock()) / CLOCKS_PER_SEC);
  out.Gauge("process_start_time_seconds", "When the process started, in Unix time.",
            ToSeconds(kProcessStart.time_since_epoch()));
  out.Gauge("process_max_fds", "The limit on descriptors.", SoftLimit(RLIMIT_NOFILE));
  out.Gauge("process_virtual_memory_max_bytes", "The limit on virtual memory.",
            SoftLimit(RLIMIT_AS));
  out.Gauge("process_open_fds", "Open descriptors.", OpenDescriptors());

  // Numbered as in proc(5). The second is a name in parentheses, which may hold spaces.
  const std::string stat = ReadFile("/proc/self/stat");
  const std::vector<std::string> fields = absl::StrSplit(stat.substr(stat.rfind(')')), ' ');
  const auto field = [&](size_t number) { return std::stod(fields.at(number - 2)); };
  out.Gauge("process_threads", "Threads, in pools or not.", field(20));
  out.Gauge("process_virtual_memory_bytes", "Virtual memory.", field(23));
  out.Gauge("process_resident_memory_bytes", "Resident memory.", field(24) * getpagesize());
}

}  // namespace cleave
