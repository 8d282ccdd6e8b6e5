#include "tests/bench/harness/echoes.h"

#include <vector>

#include "tests/bench/harness/row.h"

namespace cleave::bench {
namespace {

void CheckEcho(const client::Result& result) {
  Check(result.ok() && result.output == kEchoInput, "an echo came back wrong");
}

}  // namespace

void RunEchoes(client::Client& client, bool ephemeral, size_t jobs) {
  size_t sent = 0;
  size_t done = 0;
  client.RunEach({.kind = "echo", .ephemeral = ephemeral},
                 [&] { return sent++ < jobs ? std::optional(kEchoInput) : std::nullopt; },
                 {.on_result = [&](uint64_t /*index*/, const client::Result& result) {
                   CheckEcho(result);
                   ++done;
                 }});
  Check(done == jobs, "an echo did not come back");
}

void AwaitEchoes(client::Client& client, bool ephemeral, size_t jobs, size_t window) {
  const client::JobSpec spec{.kind = "echo", .ephemeral = ephemeral};
  std::vector<Future<client::Result>> in_flight(window);
  for (size_t i = 0; i < jobs + window; ++i) {
    Future<client::Result>& slot = in_flight[i % window];
    if (i >= window) CheckEcho(slot.Get());
    if (i < jobs) slot = client.RunAsync(spec, kEchoInput);
  }
}

double TimeEcho(client::Client& client, bool ephemeral) {
  const client::JobSpec spec{.kind = "echo", .ephemeral = ephemeral};
  return Seconds([&] { CheckEcho(client.Run(spec, kEchoInput)); });
}

}  // namespace cleave::bench
