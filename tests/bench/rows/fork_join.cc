// The cost of a fork: recursions with next to nothing in their leaves, on 2 workers.

#include <array>
#include <memory>
#include <numeric>

#include "cleave/executor/thread_pool_executor.h"
#include "cleave/forkjoin/fork_join_pool.h"
#include "tests/bench/harness/peer.h"
#include "tests/bench/harness/row.h"
#include "tests/bench/loads.h"

namespace cleave::bench {
namespace {

constexpr std::string_view kOverSerial = "our time on 2 workers / serial time";

// `load(context)` returns an answer. Peers run it too, if it has a `name` that they know.
template <typename Load>
Result CompareWithSerial(const Load& load, std::string_view name = "") {
  ForkJoinPool pool({.parallelism = 2});
  Serial serial;
  const uint64_t expected = load(serial);
  const std::vector<double> seconds = MedianSecondsInTurn(
      41, {[&] { Check(pool.Invoke(load) == expected, "the pool's answer is wrong"); },
           [&] { Check(load(serial) == expected, "the serial answer changed"); }});
  Result result{.ratio = seconds[0] / seconds[1],
                .figures = {{"ours_ms", seconds[0] * 1e3}, {"serial_ms", seconds[1] * 1e3}}};
  for (const Peer peer : kPeers) {
    if (!name.empty()) TimePeer(peer, name, expected, result);
  }
  return result;
}

// Hides a constant from the optimiser.
template <typename T>
T Opaque(T value) {
  asm volatile("" : "+r"(value));
  return value;
}

Result MeasureFib() {
  return CompareWithSerial([](auto& c) { return Fib(c, Opaque(kFibArgument)); }, "fib");
}

Result MeasureCount() {
  const std::vector<double> values = RandomDoubles();
  const auto count = [&](auto& c) { return Count(c, values.data(), values.size()); };
  Result result = CompareWithSerial(count, "count");

  // The load is bound by memory, so the machine may allow less than 0.5 even with no scheduler.
  const size_t half = values.size() / 2;
  const auto count_half = [&](size_t first) {
    Serial serial;
    return Count(serial, &values[first], half);
  };
  Serial serial;
  const uint64_t expected = count(serial);
  ThreadPoolExecutor helper({.prestart = true});
  const auto in_halves = [&] {
    const Future<uint64_t> other = helper.Submit([&] { return count_half(half); });
    const uint64_t own = count_half(0);
    Check(own + other.Get() == expected, "the halves' answer is wrong");
  };
  const std::vector<double> seconds = MedianSecondsInTurn(
      41, {in_halves, [&] { Check(count(serial) == expected, "the serial answer changed"); }});
  result.figures.emplace_back("ratio_of_two_serial_halves", seconds[0] / seconds[1]);
  return result;
}

Result MeasureUneven() {
  return CompareWithSerial([](auto& c) { return Uneven(c, 1, Opaque(kUnevenLeaves)); }, "uneven");
}

// The squares of the next row that the queens placed so far attack, one bit a column.
struct Attacks {
  uint32_t columns, left, right;
};

constexpr uint32_t kWholeRow = (1 << 12) - 1;

// Solutions that put the next queen on one of `squares`: on the first of them, or on another.
template <typename C>
uint64_t Queens(C& context, Attacks attacks, uint32_t squares) {
  if (squares == 0) return attacks.columns == kWholeRow ? 1 : 0;
  const uint32_t queen = squares & -squares;
  const Attacks next{attacks.columns | queen, (attacks.left | queen) << 1,
                     (attacks.right | queen) >> 1};
  const auto [a, b] = Join(
      context,
      [=](C& c) { return Queens(c, next, kWholeRow & ~(next.columns | next.left | next.right)); },
      [=](C& c) { return Queens(c, attacks, squares ^ queen); });
  return a + b;
}

Result MeasureQueens() {
  return CompareWithSerial([](auto& c) { return Queens(c, {}, Opaque(kWholeRow)); });
}

constexpr size_t kOrder = 512;
constexpr size_t kTile = 16;

struct Matrices {
  std::vector<double> a, b, product;
};

// Fills one tile of the product and returns its sum.
[[gnu::noinline]] uint64_t MultiplyTile(Matrices& m, size_t top, size_t left) {
  double total = 0;
  for (size_t i = top; i < top + kTile; ++i) {
    std::array<double, kTile> row{};
    for (size_t k = 0; k < kOrder; ++k) {
      for (size_t j = 0; j < kTile; ++j) row[j] += m.a[i * kOrder + k] * m.b[k * kOrder + left + j];
    }
    std::ranges::copy(row, &m.product[i * kOrder + left]);
    total = std::accumulate(row.begin(), row.end(), total);
  }
  return static_cast<uint64_t>(total);
}

// Halves the longer side of a block of the product.
template <typename C>
uint64_t Multiply(C& context, Matrices& m, size_t top, size_t left, size_t height, size_t width) {
  if (height == kTile && width == kTile) return MultiplyTile(m, top, left);
  const size_t down = height > width ? height / 2 : 0;
  const size_t across = down == 0 ? width / 2 : 0;
  const auto [a, b] = Join(
      context, [&](C& c) { return Multiply(c, m, top, left, height - down, width - across); },
      [&](C& c) {
        return Multiply(c, m, top + down, left + across, height - down, width - across);
      });
  return a + b;
}

Result MeasureMatrix() {
  const std::vector<double> zeros(kOrder * kOrder);
  Matrices m{zeros, zeros, zeros};
  for (size_t i = 0; i < zeros.size(); ++i) {
    m.a[i] = SplitMix(i) % 10;
    m.b[i] = SplitMix(~i) % 10;
  }
  return CompareWithSerial([&](auto& c) { return Multiply(c, m, 0, 0, kOrder, kOrder); });
}

struct Node {
  uint64_t value;
  std::unique_ptr<Node> left, right;
};

// Shaped like a search tree built from keys in random order.
std::unique_ptr<Node> RandomTree(uint64_t seed, uint64_t nodes) {
  if (nodes == 0) return nullptr;
  const uint64_t hash = SplitMix(seed);
  auto node = std::make_unique<Node>(Node{.value = hash & 0xff});
  node->left = RandomTree(hash, hash % nodes);
  node->right = RandomTree(hash + 1, nodes - 1 - hash % nodes);
  return node;
}

template <typename C>
uint64_t SumTree(C& context, const Node* node) {
  if (node == nullptr) return 0;
  const auto [a, b] = Join(
      context, [node](C& c) { return SumTree(c, node->left.get()); },
      [node](C& c) { return SumTree(c, node->right.get()); });
  return node->value + a + b;
}

Result MeasureTree() {
  const std::unique_ptr<Node> root = RandomTree(1, 2'000'000);
  return CompareWithSerial([&](auto& c) { return SumTree(c, root.get()); });
}

Registered OverSerial(const char* name, Result (*run)(), std::optional<double> at_most = {}) {
  return Registered(
      {.name = name, .ratio = std::string(kOverSerial), .at_most = at_most, .run = run});
}

const Registered kForkJoinRows[] = {
    OverSerial("fib", MeasureFib, 0.70),       OverSerial("count", MeasureCount, 0.56),
    OverSerial("uneven", MeasureUneven, 0.56), OverSerial("queens", MeasureQueens),
    OverSerial("matrix", MeasureMatrix),       OverSerial("tree", MeasureTree)};

}  // namespace
}  // namespace cleave::bench
