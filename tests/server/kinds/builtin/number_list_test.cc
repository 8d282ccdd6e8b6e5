// How sort and count read their numbers.
#include "tests/server/kinds/builtin/support.h"

namespace cleave::builtin {
namespace {

void ExpectBothRefuse(const std::string& input, Params params, const std::string& message) {
  params.emplace("format", "numbers");
  for (const auto& kind : {MakeSort(), MakeCount()}) {
    EXPECT_EQ(RefusalOf(kind, input, params).substr(0, message.size()), message);
  }
}

TEST(NumberList, ReadsAsPeopleSaveIt) {
  for (const char* list : {"3\n0.25\n-1\n", "3\r\n0.25\r\n-1\r\n", "\ufeff3\n0.25\n-1\n",
                           "\n\n3\n \t\r\n0.25\n\n-1\n\n", "3\n0.25\n-1", "  3 \n\t0.25\n-1\t"}) {
    ExpectOutput(MakeSort(), list, {{"format", "numbers"}}, "-1\n0.25\n3\n");
    ExpectOutput(MakeCount(), list, {}, "2\n");
  }
  ExpectOutput(MakeSort(), std::string(200'000, '\n'), {{"format", "numbers"}}, "");
  ExpectOutput(MakeSort(), std::string(200'000, '\n') + "2\n1", {{"format", "numbers"}}, "1\n2\n");
}

TEST(NumberList, RefusesWhatIsNotANumberWithItsLine) {
  for (const std::string bad : {"1,5", "1 000", "1_000", "0x10", "1e", "1.2.3", "+-1", "++1", "-",
                                ".", "price", "5%", "1e99999999999"}) {
    ExpectBothRefuse("1\r\n\r\n" + bad + "\r\n2\r\n", {},
                     "line 3: \"" + bad + "\" is not a number");
  }
}

TEST(NumberList, NamesTheFirstBadLineWhicheverIsMetFirst) {
  std::vector<std::string> lines(60'000, "0.123456789");
  std::fill(lines.begin() + 29'998, lines.end(), "later");
  lines[29'998] = "first";
  ExpectBothRefuse(JoinLines(lines), {}, "line 29999: \"first\" is not a number");
}

TEST(NumberList, NamesTheCauseOfAWrongEncoding) {
  ExpectBothRefuse({'\xff', '\xfe', '1', 0, '\n', 0}, {}, "the input is UTF-16");
  ExpectBothRefuse({'1', 0, '\n', 0}, {},
                   R"(line 1: "1\x00" is not a number; NUL bytes suggest UTF-16)");
  ExpectBothRefuse("123456789", {{"format", "f64"}}, "input: 9 bytes is not a whole number of 8-");
}

}  // namespace
}  // namespace cleave::builtin
