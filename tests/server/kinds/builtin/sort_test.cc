#include <bit>
#include <cmath>
#include <limits>

#include <fmt/format.h>

#include "tests/server/kinds/builtin/support.h"

namespace cleave::builtin {
namespace {

using namespace std::string_literals;  // NOLINT(google-build-using-namespace)

TEST(Sort, OrdersLinesAsTheStandardLibraryDoes) {
  for (const TextShape& shape : TextShapes()) {
    SCOPED_TRACE(shape.name);
    std::vector<std::string> lines = shape.Strings();
    const std::string shuffled = JoinLines(lines);
    std::ranges::sort(lines);
    const std::string sorted = JoinLines(lines);
    std::ranges::reverse(lines);
    ExpectOutput(MakeSort(), shuffled, {}, sorted);
    EXPECT_TRUE(OutputOf(MakeSort(), sorted) == sorted);
    EXPECT_TRUE(OutputOf(MakeSort(), JoinLines(lines)) == sorted);
  }
}

TEST(Sort, KeepsEveryByteOfALineAndEndsTheLast) {
  ExpectOutput(MakeSort(), "\xef\xbb\xbfz\r\n\n b \n\xff\na\0\na"s, {},
               "\n b \na\na\0\n\xef\xbb\xbfz\r\n\xff\n"s);
  ExpectOutput(MakeSort(), "only", {}, "only\n");
}

TEST(Sort, OrdersIntegersAsTheStandardLibraryDoes) {
  std::mt19937_64 random(1);
  for (const size_t count : {0, 1, 2, 9, 1000, 70'001}) {
    for (const int bits : {64, 9, 1}) {
      std::vector<int64_t> values(count);
      for (int64_t& value : values) value = static_cast<int64_t>(random()) >> (64 - bits);
      values.insert(values.end(), count / 3, std::numeric_limits<int64_t>::max());
      values.insert(values.end(), count / 5, std::numeric_limits<int64_t>::min());
      const std::string input = BytesOf(values);
      std::ranges::sort(values);
      ExpectOutput(MakeSort(), input, {{"format", "i64"}}, BytesOf(values));
    }
  }
}

TEST(Sort, OrdersDoublesAsTheStandardLibraryDoes) {
  std::mt19937_64 random(2);
  std::vector<double> values;
  while (values.size() < 70'001) {
    if (const auto value = std::bit_cast<double>(random()); !std::isnan(value)) {
      values.push_back(value);
    }
  }
  std::vector<std::string> lines(10'000);
  const auto spell = [&] {
    for (size_t i = 0; i < lines.size(); ++i) lines[i] = fmt::format("{}", values[i]);
    return JoinLines(lines);
  };
  const std::string binary = BytesOf(values);
  const std::string text = spell();
  std::sort(values.begin(), values.begin() + std::ssize(lines));
  ExpectOutput(MakeSort(), text, {{"format", "numbers"}}, spell());
  std::ranges::sort(values);
  ExpectOutput(MakeSort(), binary, {{"format", "f64"}}, BytesOf(values));
}

TEST(Sort, KeepsTheBitsOfSpecialDoubles) {
  const auto bits = [](double value) { return std::bit_cast<uint64_t>(value); };
  const std::vector<uint64_t> sorted = {bits(-HUGE_VAL),    bits(-5e-324),     bits(-0.0),
                                        bits(0.0),          bits(HUGE_VAL),    0x7ff0000000000001,
                                        0x7ff8000000000123, 0xfff8000000000000};
  ExpectOutput(MakeSort(), BytesOf(std::vector(sorted.rbegin(), sorted.rend())),
               {{"format", "f64"}}, BytesOf(sorted));
}

TEST(Sort, OrdersNumbersByEveryDigitAndKeepsTheirSpelling) {
  std::vector<std::string> lines;
  for (const char* number : {"-inf",
                             "-2e999",
                             "-1e999",
                             "-9007199254740993",
                             "-9007199254740992",
                             "-.5",
                             "-1e-999",
                             "-0",
                             "0",
                             "0.0",
                             "1e-999",
                             "0.1",
                             "0.10000000000000000001",
                             "+1",
                             "001",
                             "1",
                             "1.",
                             "10e-1",
                             "9007199254740992",
                             "900719925474099.25e1",
                             "9007199254740993",
                             "123456789012345678901234",
                             "123456789012345678901235",
                             "1E999",
                             "Infinity",
                             "-nan",
                             "NaN"}) {
    lines.insert(lines.end(), 20, number);
  }
  const std::string sorted = JoinLines(lines);
  std::ranges::shuffle(lines, std::mt19937_64(3));
  ExpectOutput(MakeSort(), JoinLines(lines), {{"format", "numbers"}}, sorted);
}

}  // namespace
}  // namespace cleave::builtin
