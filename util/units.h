// Numbers, durations and sizes as people write them. Each parser takes the whole text or throws
// std::invalid_argument with a message that quotes it and shows the right form.
#pragma once

#include <chrono>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>

namespace cleave {

// A whole number from `min` to `max`.
uint64_t ParseCount(std::string_view text, uint64_t min = 0,
                    uint64_t max = std::numeric_limits<uint64_t>::max());

// "200ms", "1.5s", "1h30m", "7d" or "0"; at most 100 years.
std::chrono::nanoseconds ParseDuration(std::string_view text);
std::string FormatDuration(std::chrono::nanoseconds duration);
// The same, but in seconds where that would round.
std::string FormatExactDuration(std::chrono::nanoseconds duration);

// "4096", "64KiB", "1.5 GiB" or "10MB".
uint64_t ParseSize(std::string_view text);
std::string FormatSize(uint64_t bytes);

}  // namespace cleave
