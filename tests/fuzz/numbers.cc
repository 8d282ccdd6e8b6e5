#include <cmath>
#include <cstdlib>
#include <string>

#include "server/kinds/builtin/input/number.h"
#include "tests/fuzz/fuzz.h"

namespace cleave::fuzz {

// One number a line. Each reads as the C library reads it, and the exact order is a weak ordering
// that agrees with the order of the doubles.
void Numbers(std::string_view input) {
  using builtin::CompareExactly;
  std::vector<std::pair<std::string_view, double>> numbers;
  for (const std::string_view line : Pieces(input, '\n')) {
    const auto value = Accepted<builtin::NotANumber>([&] { return builtin::ParseNumber(line); });
    if (!value) continue;
    const double expected = std::strtod(std::string(line).c_str(), nullptr);
    Require(std::isnan(*value) ? std::isnan(expected) : *value == expected);
    if (!std::isnan(*value) && numbers.size() < 3) numbers.emplace_back(line, *value);
  }
  for (const auto& [a, a_value] : numbers) {
    for (const auto& [b, b_value] : numbers) {
      const std::weak_ordering order = CompareExactly(a, b);
      Require(CompareExactly(b, a) == 0 <=> order);
      Require(a_value >= b_value || order < 0);
      for (const auto& [c, c_value] : numbers) {
        Require(order != CompareExactly(b, c) || order == CompareExactly(a, c));
      }
    }
  }
}

}  // namespace cleave::fuzz
