// A row of cleave-bench: one piece of work, measured beside its yardstick. A file in rows/ adds one
// by defining a constant:
//
//   const Registered kFibRow({.name = "fib", .ratio = "our time / serial", .at_most = 0.70,
//                             .run = MeasureFib});
#pragma once

#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "cleave/base/function_ref.h"

namespace cleave::bench {

struct Result {
  double ratio = 0;
  // What the ratio came from, and whatever else is worth knowing. Names end in their unit: ours_ms.
  std::vector<std::pair<std::string, double>> figures;
  std::vector<std::string> notes;
};

struct Row {
  std::string name;
  std::string ratio;  // What is divided by what.
  // The ratio's target, if it has one.
  std::optional<double> at_most;
  std::optional<double> at_least;
  // May throw MissingPeer. Any other exception fails the run.
  std::function<Result()> run;
};

struct Registered {
  explicit Registered(Row row);
};

// In order of name.
const std::vector<Row>& Rows();

// The program that a row is compared with is not installed.
class MissingPeer : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Fails the row, saying `what` was wrong, unless `ok`.
void Check(bool ok, std::string_view what);

// `fraction` is 0.99 for the 99th percentile.
double Percentile(std::vector<double> values, double fraction);
inline double Median(std::vector<double> values) { return Percentile(std::move(values), 0.5); }

double Seconds(FunctionRef<void()> work);

// The median time of `runs` calls, after one more to warm up.
double MedianSeconds(int runs, FunctionRef<void()> work);

// The same for several pieces of work, run in turn so that a change in the machine's load falls on
// all of them alike.
std::vector<double> MedianSecondsInTurn(int runs, const std::vector<std::function<void()>>& works);

}  // namespace cleave::bench
