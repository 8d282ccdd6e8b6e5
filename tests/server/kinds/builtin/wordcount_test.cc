#include <map>
#include <sstream>

#include "tests/server/kinds/builtin/support.h"

namespace cleave::builtin {
namespace {

std::string CountedSerially(const std::string& text) {
  std::map<std::string, size_t> counts;
  std::istringstream stream(text);
  for (std::string word; stream >> word;) ++counts[word];
  std::map<size_t, std::string, std::greater<>> lines;
  for (const auto& [word, count] : counts)
    lines[count] += word + '\t' + std::to_string(count) + '\n';
  std::string output;
  for (const auto& [count, some] : lines) output += some;
  return output;
}

TEST(Wordcount, AgreesWithTheStandardLibrary) {
  std::mt19937_64 random(5);
  for (const TextShape& shape : TextShapes()) {
    SCOPED_TRACE(shape.name);
    std::string text;
    for (const std::string& word : shape.Strings()) {
      text.append(1 + random() % 2, " \t\n\v\f\r"[random() % 6]) += word;
    }
    ExpectOutput(MakeWordcount(), text, {}, CountedSerially(text));
  }
}

TEST(Wordcount, SeparatesAtAsciiWhiteSpaceOnly) {
  std::string text;
  for (int byte = 0; byte < 256; ++byte) text += {'a', static_cast<char>(byte), 'b', ' '};
  ExpectOutput(MakeWordcount(), text, {}, CountedSerially(text));
}

TEST(Wordcount, ListsTheTopWords) {
  const std::string text = "b c a d b a\n";
  ExpectOutput(MakeWordcount(), text, {{"top", "0"}}, "");
  ExpectOutput(MakeWordcount(), text, {{"top", "3"}}, "a\t2\nb\t2\nc\t1\n");
  ExpectOutput(MakeWordcount(), text, {{"top", "9"}}, "a\t2\nb\t2\nc\t1\nd\t1\n");
}

TEST(Wordcount, SkipsAByteOrderMarkAndRefusesUtf16) {
  EXPECT_EQ(OutputOf(MakeWordcount(), "\xef\xbb\xbfto be\r\nto"), "to\t2\nbe\t1\n");
  EXPECT_TRUE(
      RefusalOf(MakeWordcount(), {'\xfe', '\xff', 0, 'a'}).starts_with("the input is UTF-16"));
}

}  // namespace
}  // namespace cleave::builtin
