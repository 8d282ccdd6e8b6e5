// How many CPUs this process may really use. Callable from any thread.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

namespace cleave {

// The smaller of the affinity mask's size and the cgroup quota rounded up; at least 1.
// Each call reads /proc and /sys afresh.
size_t UsableCpus();

namespace internal {

// The tightest CPU quota on this process's cgroup (v1 or v2) and its ancestors, rounded up.
// `root` is the folder that holds proc/ and sys/.
std::optional<size_t> CgroupCpuQuota(const std::string& root);

}  // namespace internal
}  // namespace cleave
