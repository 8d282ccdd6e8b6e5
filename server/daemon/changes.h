#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "server/config/config.h"

namespace cleave {

// A line for each pool or kind that was added, changed or removed, and each other setting that a
// reload changes.
std::vector<std::string> DescribeReload(const Config& before, const Config& after);

// The keys whose values differ, of those that are fixed when the daemon starts.
std::vector<std::string_view> KeysNeedingRestart(const Config& started, const Config& wanted);

}  // namespace cleave
