#include "server/metrics/families.h"

#include <algorithm>
#include <cmath>

namespace cleave {

using prometheus::MetricType;

void Families::Gauge(std::string_view name, std::string_view help, double value, LabelList labels) {
  Add(name, help, MetricType::Gauge, std::move(labels)).gauge.value = value;
}

void Families::Counter(std::string_view name, std::string_view help, double value,
                       LabelList labels) {
  Add(name, help, MetricType::Counter, std::move(labels)).counter.value = value;
}

void Families::Timings(std::string_view name, std::string_view help, const Histogram& histogram,
                       LabelList labels) {
  auto& sample = Add(name, help, MetricType::Histogram, std::move(labels)).histogram;
  sample.sample_sum = ToSeconds(histogram.sum);
  for (size_t i = 0; i < histogram.counts.size(); ++i) {
    sample.sample_count += histogram.counts[i];
    const double bound = i < Histogram::kBounds.size() ? Histogram::kBounds[i] : INFINITY;
    sample.bucket.push_back({.cumulative_count = sample.sample_count, .upper_bound = bound});
  }
}

prometheus::ClientMetric& Families::Add(std::string_view name, std::string_view help,
                                        MetricType type, LabelList labels) {
  auto family = std::ranges::find(families_, name, &prometheus::MetricFamily::name);
  if (family == families_.end()) {
    family = families_.insert(family, {std::string(name), std::string(help), type, {}});
  }
  prometheus::ClientMetric& sample = family->metric.emplace_back();
  sample.label = std::move(labels);
  return sample;
}

}  // namespace cleave
