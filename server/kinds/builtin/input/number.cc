#include "server/kinds/builtin/input/number.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>

#include <fmt/format.h>

#include "server/kinds/builtin/input/arguments.h"
#include "server/kinds/builtin/input/reduce_lines.h"
#include "util/text.h"

namespace cleave::builtin {
namespace {

std::string_view LikelyCause(std::string_view text) {
  if (text.find('\0') != std::string_view::npos) {
    return "; NUL bytes suggest UTF-16 (save it as UTF-8) or binary values (use format=f64 or i64)";
  }
  if (text.find('\r') != std::string_view::npos) {
    return "; its lines end with CR alone, so save it with LF or CRLF";
  }
  if (text.find_first_of(",; \t") != std::string_view::npos) {
    return "; write one number a line, with a decimal point and no thousands separators";
  }
  return "";
}

// from_chars takes no plus sign.
std::string_view SkipPlus(std::string_view text) {
  return text.starts_with('+') && !text.starts_with("+-") ? text.substr(1) : text;
}

// The value sign * 0.digits * 10^exponent, where the first and last digits are not 0.
struct Decimal {
  explicit Decimal(std::string_view text) {
    const size_t start = text.find_first_not_of("+-");
    const size_t e = std::min(text.find_first_of("eE"), text.size());
    const std::string_view mantissa = text.substr(start, e - start);
    const size_t first = mantissa.find_first_not_of("0.");
    if (first == std::string_view::npos) return;
    sign = text.starts_with('-') ? -1 : 1;
    if (mantissa.front() == 'i' || mantissa.front() == 'I') {
      exponent = std::numeric_limits<int64_t>::max();
      return;
    }
    int32_t power = 0;
    if (e < text.size()) {
      const std::string_view written = SkipPlus(text.substr(e + 1));
      if (std::from_chars(written.begin(), written.end(), power).ec != std::errc()) {
        throw NotANumber(text);
      }
    }
    const size_t point = std::min(mantissa.find('.'), mantissa.size());
    exponent = power + static_cast<int64_t>(point - first) + (first > point ? 1 : 0);
    digits = mantissa.substr(first, mantissa.find_last_not_of("0.") + 1 - first);
  }

  int sign = 0;
  int64_t exponent = 0;
  std::string_view digits;  // May still hold the point.
};

std::weak_ordering CompareMagnitudes(const Decimal& a, const Decimal& b) {
  if (a.exponent != b.exponent) return a.exponent <=> b.exponent;
  size_t i = 0;
  size_t j = 0;
  for (; i < a.digits.size() && j < b.digits.size(); ++i, ++j) {
    if (a.digits[i] == '.') ++i;
    if (b.digits[j] == '.') ++j;
    if (a.digits[i] != b.digits[j]) return a.digits[i] <=> b.digits[j];
  }
  return a.digits.size() - i <=> b.digits.size() - j;
}

// How far a stretch of a list reads well.
struct Reading {
  size_t good_lines = 0;
  std::string error;  // Of the line after those, if there is one.
};

Reading ReadUntilError(std::string_view text) {
  Reading reading;
  try {
    Lines::ForEach(text, [&reading](std::string_view line) {
      if (const std::string_view number = Trim(line); !number.empty()) ParseNumber(number);
      ++reading.good_lines;
    });
  } catch (const NotANumber& error) {
    reading.error = error.what();
  }
  return reading;
}

[[noreturn]] void ThrowFirstBadLine(Context& context, std::string_view text) {
  const Reading reading =
      ReduceLines(context, text, kTextPiece, ReadUntilError, [](Reading left, Reading right) {
        if (!left.error.empty()) return left;
        return Reading{left.good_lines + right.good_lines, std::move(right.error)};
      });
  throw BadInput(fmt::format("line {}: {}", reading.good_lines + 1, reading.error));
}

}  // namespace

NotANumber::NotANumber(std::string_view text)
    : std::invalid_argument(fmt::format("{} is not a number{}", Quote(text), LikelyCause(text))) {}

double ParseNumber(std::string_view text) {
  const std::string_view plain = SkipPlus(text);
  double value = 0;
  const auto [end, error] = std::from_chars(plain.begin(), plain.end(), value);
  if (error == std::errc::invalid_argument || end != plain.end()) throw NotANumber(text);
  if (error == std::errc::result_out_of_range) [[unlikely]] {
    const Decimal decimal(text);
    return std::copysign(decimal.exponent > 0 ? HUGE_VAL : 0, decimal.sign);
  }
  return value;
}

std::weak_ordering CompareExactly(std::string_view a, std::string_view b) {
  const Decimal x(a);
  const Decimal y(b);
  if (x.sign != y.sign) return x.sign <=> y.sign;
  return x.sign < 0 ? CompareMagnitudes(y, x) : CompareMagnitudes(x, y);
}

void ForkJoinOnNumbers(Work& work, FunctionRef<void(Context&, std::string_view)> root) {
  const std::string_view text = Utf8Text(work.input());
  try {
    work.ForkJoin([&](Context& context) { root(context, text); });
  } catch (const NotANumber&) {
    work.ForkJoin([text](Context& context) { ThrowFirstBadLine(context, text); });
  }
}

}  // namespace cleave::builtin
