// The load of the rows that count small jobs: separate 32-byte echoes, every result checked.
#pragma once

#include <cstddef>
#include <string_view>

#include "cleave/client/client.h"

namespace cleave::bench {

inline constexpr std::string_view kEchoInput = "0123456789abcdef0123456789abcdef";

// Runs `jobs` echoes with `window` in flight, and returns when all have ended.
// With as many in flight as the client allows.
void RunEchoes(client::Client& client, bool ephemeral, size_t jobs);
// The same through futures, which it waits for in order.
void AwaitEchoes(client::Client& client, bool ephemeral, size_t jobs, size_t window);

// The seconds from submit to result of one echo.
double TimeEcho(client::Client& client, bool ephemeral);

}  // namespace cleave::bench
