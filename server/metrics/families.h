#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <prometheus/metric_family.h>

#include "server/jobs/stats.h"

namespace cleave {

// Gathers one scrape's samples, given in any order, into their families.
class Families {
 public:
  using LabelList = std::vector<prometheus::ClientMetric::Label>;

  void Gauge(std::string_view name, std::string_view help, double value, LabelList labels = {});
  void Counter(std::string_view name, std::string_view help, double value, LabelList labels = {});
  void Timings(std::string_view name, std::string_view help, const Histogram& histogram,
               LabelList labels = {});

  std::vector<prometheus::MetricFamily> Take() && { return std::move(families_); }

 private:
  prometheus::ClientMetric& Add(std::string_view name, std::string_view help,
                                prometheus::MetricType type, LabelList labels);

  std::vector<prometheus::MetricFamily> families_;
};

inline double ToSeconds(std::chrono::duration<double> duration) { return duration.count(); }

}  // namespace cleave
