#include "cleave/base/cpus.h"

#include <sched.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <fstream>

namespace cleave {
namespace {

size_t AffinityCpus() {
  std::array<cpu_set_t, 8> mask{};  // 8,192 CPUs: the most that Linux can be built for.
  if (sched_getaffinity(0, sizeof(mask), mask.data()) != 0) return 1;
  return CPU_COUNT_S(sizeof(mask), mask.data());
}

// "max" (v2) and -1 (v1) both mean no quota.
std::optional<size_t> QuotaOfCgroup(const std::string& folder) {
  int64_t quota = 0;
  int64_t period = 0;
  if (std::ifstream v2(folder + "/cpu.max"); v2) {
    v2 >> quota >> period;
  } else {
    std::ifstream(folder + "/cpu.cfs_quota_us") >> quota;
    std::ifstream(folder + "/cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return std::nullopt;
  return (quota + period - 1) / period;
}

}  // namespace

std::optional<size_t> internal::CgroupCpuQuota(const std::string& root) {
  std::optional<size_t> tightest;
  std::ifstream cgroups(root + "/proc/self/cgroup");
  for (std::string id, controllers, path; std::getline(cgroups, id, ':') &&
                                          std::getline(cgroups, controllers, ':') &&
                                          std::getline(cgroups, path);) {
    const bool v2 = controllers.empty();
    if (!v2 && ("," + controllers + ",").find(",cpu,") == std::string::npos) continue;
    const std::string mount = root + (v2 ? "/sys/fs/cgroup" : "/sys/fs/cgroup/cpu");
    // The walk ends at the mount itself, which is where a container sees its own cgroup.
    while (true) {
      if (const auto quota = QuotaOfCgroup(mount + path)) {
        tightest = std::min(*quota, tightest.value_or(*quota));
      }
      const size_t slash = path.rfind('/');
      if (slash == std::string::npos) break;
      path.resize(slash);
    }
  }
  return tightest;
}

size_t UsableCpus() {
  const size_t cpus = AffinityCpus();
  return std::min(cpus, internal::CgroupCpuQuota("").value_or(cpus));
}

}  // namespace cleave
