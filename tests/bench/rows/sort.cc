// The kernel of the sort kind, beside the peers' parallel sorts.
#include <algorithm>
#include <optional>
#include <span>

#include "cleave/algorithm/threshold.h"
#include "cleave/forkjoin/fork_join_pool.h"
#include "server/kinds/builtin/sorting/buffer.h"
#include "server/kinds/builtin/sorting/sample_sort.h"
#include "tests/bench/harness/peer.h"
#include "tests/bench/loads.h"

namespace cleave::bench {
namespace {

Result MeasureSort() {
  std::vector<double> values = RandomDoubles();
  const std::span bytes = std::as_bytes(std::span(values));
  const std::string_view input(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  ForkJoinPool pool({.parallelism = 2});
  std::optional<builtin::Buffer> sorted;
  // The peers sort in place. Like a job, we also pay for the memory that takes the output.
  const double ours = MedianSeconds(15, [&] {
    sorted.emplace(input.size());
    pool.Invoke([&](Context& context) {
      builtin::SortF64(context, {input, sorted->data(), kAutoThreshold, [](uint64_t) {}});
    });
  });
  std::ranges::sort(values);
  Check(sorted->view() == input, "the doubles are not in std::sort's order");

  Result result{.figures = {{"ours_ms", ours * 1e3}}};
  std::vector<double> theirs;
  for (const Peer peer : kPeers) {
    if (const auto time = TimePeer(peer, "sort", OrderChecksum(values), result)) {
      theirs.push_back(*time);
    }
  }
  if (theirs.empty()) throw MissingPeer("none of oneTBB, Rayon and Java is installed");
  result.ratio = std::ranges::min(theirs) / ours;
  return result;
}

const Registered kSortRow(
    {.name = "sort", .ratio = "fastest peer's time / ours", .at_least = 3, .run = MeasureSort});

}  // namespace
}  // namespace cleave::bench
