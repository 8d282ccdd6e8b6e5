#include <cmath>
#include <limits>

#include <fmt/format.h>

#include "tests/server/kinds/builtin/support.h"

namespace cleave::builtin {
namespace {

TEST(Count, AgreesWithTheStandardLibrary) {
  std::mt19937_64 random(4);
  for (const size_t count : {0, 1, 7, 8, 9, 40'003}) {
    std::vector<double> reals(count);
    std::vector<int64_t> integers;
    std::string text;
    for (double& real : reals) {
      real = std::uniform_real_distribution(-1.0, 2.0)(random);
      integers.push_back(std::llround(real * 3));
      text += fmt::format("{}\n", real);
    }
    const auto expected = [](const auto& values) {
      return fmt::format("{}\n", std::ranges::count_if(values, [](auto v) { return v < 0.5; }));
    };
    ExpectOutput(MakeCount(), text, {}, expected(reals));
    ExpectOutput(MakeCount(), BytesOf(reals), {{"format", "f64"}}, expected(reals));
    ExpectOutput(MakeCount(), BytesOf(integers), {{"format", "I64"}}, expected(integers));
  }
}

TEST(Count, ComparesIntegersExactly) {
  const std::vector<int64_t> values = {std::numeric_limits<int64_t>::min(), -1, 9007199254740992,
                                       9007199254740993, std::numeric_limits<int64_t>::max()};
  std::string text;
  for (const int64_t value : values) text += fmt::format("{}\n", value);
  for (const auto& [below, expected] : Params{{"-inf", "0\n"},
                                              {"-9223372036854775808", "0\n"},
                                              {"-1", "1\n"},
                                              {"-0.5", "2\n"},
                                              {"9007199254740993", "3\n"},
                                              {"9007199254740993.5", "4\n"},
                                              {"9223372036854775807", "4\n"},
                                              {"9223372036854775808", "5\n"},
                                              {"1e999", "5\n"}}) {
    SCOPED_TRACE(below);
    ExpectOutput(MakeCount(), BytesOf(values), {{"format", "i64"}, {"below", below}}, expected);
    ExpectOutput(MakeCount(), text, {{"below", below}}, expected);
  }
}

TEST(Count, FindsNeitherNanNorMinusZeroBelowZero) {
  ExpectOutput(MakeCount(), "nan\n-nan\n-0\n-1e-999\n", {{"below", "0"}}, "1\n");
  ExpectOutput(MakeCount(), BytesOf(std::vector<double>{NAN, -NAN, -0.0, -5e-324}),
               {{"format", "f64"}, {"below", "0"}}, "1\n");
}

}  // namespace
}  // namespace cleave::builtin
