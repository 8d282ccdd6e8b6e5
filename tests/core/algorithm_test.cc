#include <algorithm>
#include <memory>
#include <random>
#include <string>
#include <vector>

#include "cleave/algorithm/parallel_sort.h"
#include "cleave/algorithm/parallel_transform.h"
#include "cleave/forkjoin/fork_join_pool.h"
#include "tests/core/support.h"

namespace cleave {
namespace {

// A key with many ties, and a serial number that shows whether their order was kept.
using Keyed = std::pair<int, size_t>;

bool ByKey(const Keyed& a, const Keyed& b) { return a.first < b.first; }

// The parameter is the threshold.
class AlgorithmTest : public testing::TestWithParam<size_t> {
 protected:
  void ForEachSize(FunctionRef<void(Context&, size_t)> check) {
    ForkJoinPool pool({.parallelism = 3});
    for (const size_t size : {0, 1, 2, 3, 17, 1000, 5000}) {
      SCOPED_TRACE("size " + std::to_string(size));
      pool.Invoke([&](Context& c) { check(c, size); });
    }
  }

  std::vector<Keyed> RandomKeys(size_t size) {
    std::vector<Keyed> keys(size);
    for (Keyed& key : keys) key = {random_() % 50, serial_++};
    return keys;
  }

 private:
  std::mt19937 random_{1};
  size_t serial_ = 0;
};

TEST_P(AlgorithmTest, ForCoversEachIndexOnceInPiecesWithinTheThreshold) {
  ForEachSize([](Context& context, size_t size) {
    std::vector<int> visits(size);
    const auto visit = [&](Context&, size_t lo, size_t hi) {
      EXPECT_TRUE(GetParam() == kAutoThreshold || hi - lo <= GetParam());
      for (size_t i = lo; i < hi; ++i) ++visits[i - 5];
    };
    ParallelFor(context, 5, 5 + size, visit, GetParam());
    EXPECT_EQ(visits, std::vector<int>(size, 1));
  });
}

TEST_P(AlgorithmTest, ReduceCombinesInOrder) {
  ForEachSize([](Context& context, size_t size) {
    const auto spell = [](Context&, size_t lo, size_t hi) {
      std::string text;
      for (size_t i = lo; i < hi; ++i) text += static_cast<char>('a' + i % 23);
      return text;
    };
    EXPECT_EQ(ParallelReduce(context, 0, size, spell, std::plus(), GetParam()),
              spell(context, 0, size));
  });
}

TEST_P(AlgorithmTest, TransformMatchesTheStandardLibrary) {
  ForEachSize([&](Context& context, size_t size) {
    const std::vector<Keyed> input = RandomKeys(size);
    const auto mix = [](const Keyed& key) { return key.first + key.second; };
    std::vector<size_t> ours(size);
    std::vector<size_t> expected(size);
    ParallelTransform(context, input, ours.begin(), mix, GetParam());
    std::transform(input.begin(), input.end(), expected.begin(), mix);
    EXPECT_EQ(ours, expected);
  });
}

TEST_P(AlgorithmTest, MergeAndSortAreStable) {
  ForEachSize([&](Context& context, size_t size) {
    std::vector<Keyed> a = RandomKeys(size);
    std::vector<Keyed> b = RandomKeys(size / 3);
    std::vector<Keyed> expected = a;
    expected.insert(expected.end(), b.begin(), b.end());
    std::stable_sort(expected.begin(), expected.end(), ByKey);
    ParallelSort(context, a, ByKey, GetParam());
    ParallelSort(context, b, ByKey, GetParam());
    std::vector<Keyed> merged(expected.size());
    ParallelMerge(context, a, b, merged.begin(), ByKey, GetParam());
    EXPECT_EQ(merged, expected);
  });
}

TEST_P(AlgorithmTest, SortsWhatCannotBeCopied) {
  ForEachSize([](Context& context, size_t size) {
    std::vector<std::unique_ptr<size_t>> values(size);
    for (size_t i = 0; i < size; ++i) values[i] = std::make_unique<size_t>(size - 1 - i);
    ParallelSort(context, values, [](auto& a, auto& b) { return *a < *b; }, GetParam());
    for (size_t i = 0; i < size; ++i) ASSERT_EQ(*values[i], i);
  });
}

INSTANTIATE_TEST_SUITE_P(Thresholds, AlgorithmTest, testing::Values(1, 10, kAutoThreshold));

}  // namespace
}  // namespace cleave
