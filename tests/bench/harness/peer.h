// The libraries that the pools are compared with. Each has a program in peers/, which is built when
// a row first needs it. Given the name of a load, it runs that on 2 threads until it is warm, and
// prints the median time in seconds and the load's answer.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "tests/bench/harness/row.h"

namespace cleave::bench {

enum class Peer { kTbb, kRayon, kJava };

inline constexpr Peer kPeers[] = {Peer::kTbb, Peer::kRayon, Peer::kJava};

// The seconds that `peer` takes for `load`, whose answer must be `expected`. Also adds that time to
// `result`'s figures or, returning nothing, a note that the peer is missing.
//
// The loads are "fib", "count" and "uneven" (loads.h); "sort", of RandomDoubles(), whose answer is
// its OrderChecksum; and, for Java alone, "executor", whose answer is the number of tasks.
std::optional<double> TimePeer(Peer peer, std::string_view load, uint64_t expected, Result& result);

}  // namespace cleave::bench
