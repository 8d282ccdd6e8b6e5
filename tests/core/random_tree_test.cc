// Random trees of Joins and Scopes, with errors and stop requests, against a serial evaluation.

#include <algorithm>
#include <optional>
#include <random>
#include <vector>

#include "cleave/base/scope_exit.h"
#include "cleave/forkjoin/fork_join_pool.h"
#include "cleave/forkjoin/scope.h"
#include "tests/core/support.h"

namespace cleave {
namespace {

struct TreeNode {
  uint64_t value = 0;
  bool throws = false;
  bool catches = false;  // Turns an error from below into `value`.
  bool stops = false;
  bool yields = false;
  std::vector<TreeNode> children;
  // Not atomic, so that ThreadSanitizer checks that forks and joins order these too.
  int runs = 0;
  bool running = false;
};

struct TreeOdds {
  double throws;
  double stops;
};

TreeNode GrowTree(std::mt19937& random, size_t size, const TreeOdds& odds) {
  const auto chance = [&](double p) { return std::bernoulli_distribution(p)(random); };
  TreeNode node{random(), chance(odds.throws), chance(0.2), chance(odds.stops), chance(0.01)};
  size_t left = size - 1;
  for (size_t children = chance(0.8) ? 2 : 1 + random() % 6; children > 0 && left > 0; --children) {
    const size_t share = children == 1 ? left : 1 + random() % left;
    node.children.push_back(GrowTree(random, share, odds));
    left -= share;
  }
  return node;
}

// Nothing if the node throws.
std::optional<uint64_t> SerialSum(const TreeNode& node) {
  if (node.throws) return std::nullopt;
  uint64_t sum = node.value;
  for (const TreeNode& child : node.children) {
    const std::optional<uint64_t> part = SerialSum(child);
    if (!part) return node.catches ? std::optional(node.value) : std::nullopt;
    sum = sum * 31 + *part;
  }
  return sum;
}

class TreeRun {
 public:
  uint64_t Sum(Context& context, TreeNode& node) {
    ++node.runs;
    node.running = true;
    const ScopeExit leave([&] {
      for (const TreeNode& child : node.children) EXPECT_FALSE(child.running);
      node.running = false;
    });
    if (node.yields) std::this_thread::yield();
    if (node.stops) stop.request_stop();
    if (node.throws) throw Boom();
    try {
      return SumChildren(context, node);
    } catch (const Boom&) {
      if (!node.catches) throw;
      return node.value;
    }
  }

  std::stop_source stop;

 private:
  uint64_t SumChildren(Context& context, TreeNode& node) {
    const auto task = [this](TreeNode& child) {
      return [this, &child](Context& c) { return Sum(c, child); };
    };
    if (node.children.empty()) return node.value;
    if (node.children.size() == 2) {
      const auto [a, b] = Join(context, task(node.children[0]), task(node.children[1]));
      return (node.value * 31 + a) * 31 + b;
    }
    return WithScope(context, [&](Scope& scope) {
      std::vector<Forked<uint64_t>> parts;
      parts.reserve(node.children.size());
      for (TreeNode& child : node.children) parts.push_back(scope.Fork(task(child)));
      uint64_t sum = node.value;
      for (const Forked<uint64_t>& part : parts) sum = sum * 31 + part.Join();
      return sum;
    });
  }
};

bool RanAtLeastAndAtMostOnce(const TreeNode& node, int least) {
  const auto holds = [least](const TreeNode& child) {
    return RanAtLeastAndAtMostOnce(child, least);
  };
  return node.runs >= least && node.runs <= 1 && std::ranges::all_of(node.children, holds);
}

class RandomTreeTest : public testing::TestWithParam<size_t> {
 protected:
  void Check(const TreeOdds& odds) {
    ForkJoinPool pool({.parallelism = GetParam()});
    for (unsigned seed = 0; seed < 60; ++seed) {
      SCOPED_TRACE("seed " + std::to_string(seed));
      std::mt19937 random(seed);
      TreeNode root = GrowTree(random, 1 + random() % 1500, odds);
      TreeRun run;
      try {
        const auto sum = [&](Context& c) { return run.Sum(c, root); };
        EXPECT_EQ(pool.Invoke(sum, run.stop.get_token()), SerialSum(root));
      } catch (const Boom&) {
        EXPECT_EQ(SerialSum(root), std::nullopt);
      } catch (const Cancelled&) {
        EXPECT_TRUE(run.stop.stop_requested());
      }
      EXPECT_TRUE(RanAtLeastAndAtMostOnce(root, odds.throws + odds.stops == 0 ? 1 : 0));
    }
  }
};

TEST_P(RandomTreeTest, EveryNodeRunsOnce) { Check({.throws = 0, .stops = 0}); }

TEST_P(RandomTreeTest, ErrorsReachTheNearestCatch) { Check({.throws = 0.01, .stops = 0}); }

TEST_P(RandomTreeTest, AStopGivesCancelledOrTheTrueOutcome) {
  Check({.throws = 0.003, .stops = 0.002});
}

INSTANTIATE_TEST_SUITE_P(Workers, RandomTreeTest, testing::Values(1, 2, 16));

}  // namespace
}  // namespace cleave
