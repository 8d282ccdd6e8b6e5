// Numbers written as text. They are compared as written, with every digit: a double orders most
// pairs, and the digits order those that round to the same double.
#pragma once

#include <compare>
#include <stdexcept>
#include <string_view>

#include "cleave/base/function_ref.h"
#include "cleave/kind.h"

namespace cleave::builtin {

class NotANumber : public std::invalid_argument {
 public:
  explicit NotANumber(std::string_view text);
};

// The double nearest to a decimal number, "inf" or "nan". Throws NotANumber.
double ParseNumber(std::string_view text);

// Of two texts that ParseNumber takes, neither of them "nan".
std::weak_ordering CompareExactly(std::string_view a, std::string_view b);

// Forks `root` on the input's text, which is a list of numbers, one a line. If it throws
// NotANumber, this throws BadInput for the first such line, whichever one it was that a task met.
void ForkJoinOnNumbers(Work& work, FunctionRef<void(Context&, std::string_view)> root);

}  // namespace cleave::builtin
