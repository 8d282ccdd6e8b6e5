// The loads on oneTBB. See harness/peer.h.

#include <algorithm>
#include <array>
#include <chrono>
#include <iostream>
#include <string_view>

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_invoke.h>
#include <oneapi/tbb/parallel_sort.h>

#include "tests/bench/loads.h"

namespace cleave::bench {
namespace {

struct Tbb {
  template <typename A, typename B>
  friend std::pair<uint64_t, uint64_t> Join(Tbb& context, A a, B b) {
    std::pair<uint64_t, uint64_t> results;
    tbb::parallel_invoke([&] { results.first = a(context); }, [&] { results.second = b(context); });
    return results;
  }
};

void Main(std::string_view load) {
  const tbb::global_control threads(tbb::global_control::max_allowed_parallelism, 2);
  const std::vector<double> values = RandomDoubles();
  std::vector<double> copy;
  Tbb context;
  uint64_t answer = 0;
  std::array<double, 5> seconds{};
  for (double& time : seconds) {
    if (load == "sort") copy = values;
    const auto start = std::chrono::steady_clock::now();
    if (load == "fib") answer = Fib(context, kFibArgument);
    if (load == "count") answer = Count(context, values.data(), values.size());
    if (load == "uneven") answer = Uneven(context, 1, kUnevenLeaves);
    if (load == "sort") tbb::parallel_sort(copy);
    time = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }
  if (load == "sort") answer = OrderChecksum(copy);
  std::ranges::sort(seconds);
  std::cout << seconds[seconds.size() / 2] << ' ' << answer << '\n';
}

}  // namespace
}  // namespace cleave::bench

int main(int argc, char** argv) { cleave::bench::Main(argc > 1 ? argv[1] : ""); }
