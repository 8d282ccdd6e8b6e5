// Runs built-in kinds, and makes seeded inputs for them.
#pragma once

#include <algorithm>
#include <random>
#include <string>
#include <vector>

#include <gtest/gtest.h>

#include "server/kinds/builtin/kinds.h"
#include "tests/support/fake_work.h"

namespace cleave::builtin {

inline std::string OutputOf(const std::shared_ptr<Kind>& kind, std::string input,
                            Params params = {}) {
  FakeWork work(std::move(input), std::move(params));
  kind->Check(work.params());
  kind->Run(work);
  return work.output();
}

inline std::string RefusalOf(const std::shared_ptr<Kind>& kind, std::string input,
                             Params params = {}) {
  try {
    return "not refused: " + OutputOf(kind, std::move(input), std::move(params));
  } catch (const BadInput& error) {
    return error.what();
  }
}

// The same output, and all of the input reported done, wherever the splitting stops.
inline void ExpectOutput(const std::shared_ptr<Kind>& kind, const std::string& input, Params params,
                         const std::string& expected) {
  for (const size_t threshold : {size_t{0}, input.size() / 7 + 1, input.size() / 600 + 1}) {
    params["threshold"] = threshold == 0 ? "auto" : std::to_string(threshold);
    FakeWork work(input, params);
    work.threads = 3;
    kind->Run(work);
    const std::string output = work.output();
    const size_t at = std::ranges::mismatch(output, expected).in1 - output.begin();
    ASSERT_EQ(output.substr(at, 80), expected.substr(at, 80))
        << "at byte " << at << " with threshold " << threshold;
    EXPECT_EQ(work.progress(), input.size());
  }
}

inline std::string JoinLines(const std::vector<std::string>& lines) {
  std::string text;
  for (const std::string& line : lines) text += line + '\n';
  return text;
}

template <typename T>
std::string BytesOf(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

struct TextShape {
  const char* name;
  size_t count;
  std::string alphabet;
  size_t longest;
  std::vector<std::string> prefixes = {""};

  std::vector<std::string> Strings() const {
    std::mt19937_64 random(count);
    std::vector<std::string> strings(count);
    for (std::string& string : strings) {
      string = prefixes[random() % prefixes.size()];
      for (size_t n = random() % (longest + 1); n > 0; --n) {
        string += alphabet[random() % alphabet.size()];
      }
    }
    return strings;
  }
};

// Strings without white space, for lines or words.
inline std::vector<TextShape> TextShapes() {
  const std::string long_prefix(300, 'p');
  return {
      {"none", 0, "a", 0},
      {"few", 5, "ab", 3},
      {"empty", 5000, "a", 0},
      {"equal", 5000, "a", 0, {"the-same-long-string"}},
      {"short", 20'000, "abc", 3},
      {"distinct", 40'000, "abcdefghijklmnopqrstuvwxyz", 20},
      {"extreme bytes", 8000, {'\0', '\xff'}, 24, {"a"}},
      {"other scripts", 5000, "\xd0\xb0\xb1\xe6\x85\xa0", 18},
      {"common prefix", 2000, "op", 12, {long_prefix}},
      {"several prefixes", 3000, "opq", 9, {"", "pppppp", "ppppppppppppp", long_prefix}},
      {"staircase", 1000, "a", 700},
      {"huge", 6, "ab", 2, {std::string(300'000, 'a'), "a"}},
  };
}

}  // namespace cleave::builtin
