// The small kinds, and what all kinds have in common.
#include "cleave/base/errors.h"
#include "server/kinds/builtin/mix.h"
#include "server/kinds/builtin/output.h"
#include "tests/server/kinds/builtin/support.h"

namespace cleave::builtin {
namespace {

TEST(Fib, IsRightAtEveryThreshold) {
  for (const char* threshold : {"auto", "1", "10", "99"}) {
    EXPECT_EQ(OutputOf(MakeFib(), "0", {{"threshold", threshold}}), "0\n");
    EXPECT_EQ(OutputOf(MakeFib(), "1", {{"threshold", threshold}}), "1\n");
    EXPECT_EQ(OutputOf(MakeFib(), "\xef\xbb\xbf 24\r\n", {{"threshold", threshold}}), "46368\n");
  }
}

TEST(Skew, IsTheDocumentedSum) {
  constexpr uint64_t kElements = 5000;
  static_assert(Mix(0) == 0xe220a8397b1dcdaf);
  uint64_t sum = 0;
  for (uint64_t i = 0; i < kElements; ++i) {
    uint64_t value = i;
    for (uint64_t round = 64 * i / kElements; round < 64; ++round) value = Mix(value);
    sum += value;
  }
  for (const char* threshold : {"auto", "1", "9999"}) {
    EXPECT_EQ(OutputOf(MakeSkew(), "5000", {{"threshold", threshold}}), std::to_string(sum) + "\n");
  }
  EXPECT_EQ(OutputOf(MakeSkew(), "0"), "0\n");
}

TEST(Echo, ReturnsEveryByte) {
  for (const size_t size : {size_t{0}, kOutputSlice, 2 * kOutputSlice + 1}) {
    const std::string input = std::string(size, '\xff') + '\0';
    EXPECT_TRUE(OutputOf(MakeEcho(), input) == input);
  }
}

TEST(Sleep, TakesAtLeastItsDuration) {
  const auto start = std::chrono::steady_clock::now();
  EXPECT_EQ(OutputOf(MakeSleep(), "20ms\n"), "");
  EXPECT_GE(std::chrono::steady_clock::now() - start, std::chrono::milliseconds(20));
}

TEST(EveryKind, RefusesABadValueByName) {
  EXPECT_EQ(RefusalOf(MakeFib(), "94"), R"(input: "94" is not a whole number from 0 to 93)");
  EXPECT_EQ(RefusalOf(MakeSkew(), "-1"),
            R"(input: "-1" is not a whole number from 0 to 10000000000)");
  EXPECT_TRUE(RefusalOf(MakeSleep(), "5").starts_with(R"(input: "5" is not a duration)"));
  EXPECT_EQ(RefusalOf(MakeCount(), "", {{"format", "lines"}}),
            R"(parameter "format": unknown format "lines" (choices: numbers, f64, i64))");
  EXPECT_EQ(RefusalOf(MakeCount(), "", {{"below", "nan"}}),
            R"(parameter "below": no number is less than nan)");
}

TEST(EveryKind, TakesItsDefaultsAndChecksEachParameter) {
  for (const auto& kind : {MakeCount(), MakeFib(), MakeSkew(), MakeSort(), MakeWordcount()}) {
    for (const ParamInfo& param : kind->Describe().params) {
      EXPECT_EQ(OutputOf(kind, "3\n", {{param.name, *param.default_value}}), OutputOf(kind, "3\n"));
      EXPECT_THROW(kind->Check({{param.name, "1,5"}}), BadInput);
    }
  }
}

TEST(EveryKind, StopsAnEndlessRunWhenCancelled) {
  for (const auto& [kind, input] :
       {std::pair(MakeFib(), "93"), {MakeSkew(), "10000000000"}, {MakeSleep(), "7d"}}) {
    for (const char* threshold : {"auto", "99999999999"}) {
      FakeWork work(input, {{"threshold", threshold}});
      const std::jthread canceller([&work] { work.Cancel(); });
      EXPECT_THROW(kind->Run(work), Cancelled);
    }
  }
}

class CancelledOnProgress final : public FakeWork {
 public:
  using FakeWork::FakeWork;

  void Advance(uint64_t bytes) override {
    FakeWork::Advance(bytes);
    Cancel();
  }
};

TEST(EveryKind, StopsInTheMiddleOfALargeInputWhenCancelled) {
  std::string input;
  for (int n = 1'000'000; n < 1'080'000; ++n) input += std::to_string(n) + '\n';
  for (const auto& [kind, format] : {std::pair(MakeSort(), "lines"),
                                     {MakeSort(), "numbers"},
                                     {MakeSort(), "i64"},
                                     {MakeCount(), "numbers"},
                                     {MakeCount(), "f64"},
                                     {MakeWordcount(), ""}}) {
    CancelledOnProgress work(input, {{"format", format}, {"threshold", "20000"}});
    EXPECT_THROW(kind->Run(work), Cancelled);
    EXPECT_LT(work.progress(), input.size() / 4);
  }
}

}  // namespace
}  // namespace cleave::builtin
