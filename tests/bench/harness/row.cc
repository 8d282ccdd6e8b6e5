#include "tests/bench/harness/row.h"

#include <algorithm>
#include <chrono>

#include "cleave/base/time.h"

namespace cleave::bench {
namespace {

std::vector<Row>& Registry() {
  static std::vector<Row> rows;
  return rows;
}

}  // namespace

Registered::Registered(Row row) {
  const auto place = std::ranges::upper_bound(Registry(), row.name, {}, &Row::name);
  Registry().insert(place, std::move(row));
}

const std::vector<Row>& Rows() { return Registry(); }

void Check(bool ok, std::string_view what) {
  if (!ok) throw std::runtime_error(std::string(what));
}

double Percentile(std::vector<double> values, double fraction) {
  Check(!values.empty(), "nothing was measured");
  const auto rank = std::min(values.size() - 1, static_cast<size_t>(fraction * values.size()));
  std::ranges::nth_element(values, values.begin() + rank);
  return values[rank];
}

double Seconds(FunctionRef<void()> work) {
  const Deadline start = Clock::now();
  work();
  return std::chrono::duration<double>(Clock::now() - start).count();
}

double MedianSeconds(int runs, FunctionRef<void()> work) {
  return MedianSecondsInTurn(runs, {work}).front();
}

std::vector<double> MedianSecondsInTurn(int runs, const std::vector<std::function<void()>>& works) {
  for (const auto& work : works) work();
  std::vector<std::vector<double>> times(works.size());
  for (int run = 0; run < runs; ++run) {
    for (size_t i = 0; i < works.size(); ++i) times[i].push_back(Seconds(works[i]));
  }
  std::vector<double> medians(works.size());
  std::ranges::transform(times, medians.begin(), Median);
  return medians;
}

}  // namespace cleave::bench
