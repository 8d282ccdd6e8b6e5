// Three ways to split work: in two, into any number of children, and over a range.

#include <cstdint>
#include <functional>
#include <iostream>
#include <numeric>
#include <vector>

#include "cleave/algorithm/parallel_reduce.h"
#include "cleave/forkjoin/fork_join_pool.h"
#include "cleave/forkjoin/scope.h"

namespace {

using cleave::Context;

uint64_t Fib(Context& context, int n) {
  if (n < 2) return n;
  const auto [a, b] = cleave::Join(
      context, [n](Context& c) { return Fib(c, n - 1); },
      [n](Context& c) { return Fib(c, n - 2); });
  return a + b;
}

struct Folder {
  uint64_t bytes;
  std::vector<Folder> folders;
};

uint64_t Size(Context& context, const Folder& folder) {
  return cleave::WithScope(context, [&](cleave::Scope& scope) {
    std::vector<cleave::Forked<uint64_t>> sizes;
    sizes.reserve(folder.folders.size());
    for (const Folder& child : folder.folders) {
      sizes.push_back(scope.Fork([&child](Context& c) { return Size(c, child); }));
    }
    uint64_t total = folder.bytes;
    for (const auto& size : sizes) total += size.Join();
    return total;
  });
}

int Sum(Context& context, const std::vector<int>& values) {
  const auto piece = [&](Context&, size_t lo, size_t hi) {
    return std::accumulate(values.begin() + lo, values.begin() + hi, 0);
  };
  return cleave::ParallelReduce(context, 0, values.size(), piece, std::plus());
}

}  // namespace

int main() {
  cleave::ForkJoinPool& pool = cleave::CommonPool();
  const Folder root{1, {{20, {{300, {}}}}, {4000, {}}, {50000, {}}}};
  const std::vector<int> twos(100'000, 2);

  const uint64_t fib = pool.Invoke([](Context& c) { return Fib(c, 25); });
  const uint64_t size = pool.Invoke([&](Context& c) { return Size(c, root); });
  const int sum = pool.Invoke([&](Context& c) { return Sum(c, twos); });
  std::cout << fib << ' ' << size << ' ' << sum << '\n';
  return fib == 75'025 && size == 54'321 && sum == 200'000 ? 0 : 1;
}
