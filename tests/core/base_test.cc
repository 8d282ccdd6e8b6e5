#include <pthread.h>

#include <array>
#include <filesystem>
#include <fstream>
#include <memory>

#include "cleave/base/cpus.h"
#include "cleave/executor/task.h"
#include "tests/core/support.h"

namespace cleave {
namespace {

class CgroupTest : public testing::Test {
 protected:
  ~CgroupTest() override { std::filesystem::remove_all(root_); }

  void Write(const std::string& name, const std::string& text) {
    create_directories((root_ / name).parent_path());
    std::ofstream(root_ / name) << text;
  }
  std::optional<size_t> Quota() { return internal::CgroupCpuQuota(root_); }

 private:
  const std::filesystem::path root_ = testing::TempDir() + "cgroup-" + std::to_string(getpid());
};

TEST_F(CgroupTest, Version2TakesTheTightestAncestorAndRoundsUp) {
  EXPECT_EQ(Quota(), std::nullopt);
  Write("proc/self/cgroup", "0::/a/b\n");
  Write("sys/fs/cgroup/a/b/cpu.max", "max 100000\n");
  EXPECT_EQ(Quota(), std::nullopt);
  Write("sys/fs/cgroup/cpu.max", "800000 100000\n");
  Write("sys/fs/cgroup/a/cpu.max", "250000 100000\n");
  EXPECT_EQ(Quota(), 3);
}

TEST_F(CgroupTest, Version1ReadsTheCpuController) {
  Write("proc/self/cgroup", "5:cpuset:/other\n4:cpu,cpuacct:/job");
  Write("sys/fs/cgroup/cpu/job/cpu.cfs_period_us", "100000\n");
  Write("sys/fs/cgroup/cpu/job/cpu.cfs_quota_us", "-1\n");
  EXPECT_EQ(Quota(), std::nullopt);
  Write("sys/fs/cgroup/cpu/job/cpu.cfs_quota_us", "10000\n");
  EXPECT_EQ(Quota(), 1);
}

template <size_t kPadding>
struct Counter {
  void operator()() const { ++*count; }
  std::shared_ptr<int> count;
  std::array<char, kPadding> padding{};
};

template <typename Held>
void ExpectHolds(bool in_place) {
  const auto count = std::make_shared<int>(0);
  Task first = Held{count};
  Task second = std::move(first);
  EXPECT_FALSE(first);  // NOLINT(bugprone-use-after-move)
  second();
  EXPECT_EQ(*count, 1);
  EXPECT_EQ(second.target<Held>()->count, count);
  EXPECT_EQ(second.target<Counter<1>>(), nullptr);
  EXPECT_EQ(static_cast<void*>(second.target<Held>()) == &second, in_place);
  second = [] {};
  EXPECT_EQ(count.use_count(), 1);
}

TEST(TaskTest, HoldsASharedPointerAndAWordInPlace) { ExpectHolds<Counter<8>>(true); }

TEST(TaskTest, HoldsALargerFunctionOnTheHeap) { ExpectHolds<Counter<9>>(false); }

TEST(ThreadTest, APoolThreadKeepsItsNumberWhenItsNameIsCut) {
  std::array<char, 16> name{};
  internal::StackBounds stack;
  internal::StartPoolThread({}, "a-very-long-pool-name", 12, 32 << 20, [&] {
    pthread_getname_np(pthread_self(), name.data(), name.size());
    stack = internal::CurrentStack();
  }).Join();
  EXPECT_STREQ(name.data(), "a-very-long--12");
  EXPECT_GE(stack.high - stack.low, 31 << 20);
}

}  // namespace
}  // namespace cleave
