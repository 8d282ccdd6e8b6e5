#include "server/daemon/changes.h"

#include <initializer_list>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "server/config/names.h"

namespace cleave {
namespace {

std::vector<std::string_view> KeysWhere(
    std::initializer_list<std::pair<std::string_view, bool>> conditions) {
  std::vector<std::string_view> keys;
  for (const auto& [key, holds] : conditions) {
    if (holds) keys.push_back(key);
  }
  return keys;
}

// Keys without values: those of `env` may be secret.
std::string DescribeChanges(const KindConfig& before, const KindConfig& after) {
  const auto keys = KeysWhere({
      {"what it runs", before.body != after.body},
      {"pool", before.pool != after.pool},
      {"description", before.description != after.description},
      {"retries", before.retries != after.retries},
      {"timeout", before.timeout != after.timeout},
      {"on_interrupt", before.on_interrupt != after.on_interrupt},
  });
  return fmt::to_string(fmt::join(keys, ", "));
}

template <typename Named>
void DescribeEach(std::string_view noun, const std::vector<Named>& before,
                  const std::vector<Named>& after, std::vector<std::string>& lines) {
  const auto report = [&](const Named& one, std::string_view what) {
    lines.push_back(fmt::format("{} {} {}", noun, Quote(NameOf(one)), what));
  };
  for (const Named& is : after) {
    const Named* const was = FindNamed(before, NameOf(is));
    if (was == nullptr) {
      report(is, "added");
    } else if (const std::string changes = DescribeChanges(*was, is); !changes.empty()) {
      report(is, "changed: " + changes);
    }
  }
  for (const Named& was : before) {
    if (FindNamed(after, NameOf(was)) == nullptr) report(was, "removed");
  }
}

}  // namespace

std::vector<std::string> DescribeReload(const Config& before, const Config& after) {
  std::vector<std::string> lines;
  DescribeEach("pool", before.pools, after.pools, lines);
  DescribeEach("kind", before.kinds, after.kinds, lines);
  const JobLimits& was = before.jobs.limits;
  const JobLimits& is = after.jobs.limits;
  for (const std::string_view key : KeysWhere({
           {"log.format", before.log.format != after.log.format},
           {"log.level", before.log.level != after.log.level},
           {"retention", before.jobs.retention != after.jobs.retention},
           {"retry_delay", before.jobs.retry_delay != after.jobs.retry_delay},
           {"shutdown_grace", before.shutdown_grace != after.shutdown_grace},
           {"limits.input_size", was.input_size != is.input_size},
           {"limits.output_size", was.output_size != is.output_size},
           {"limits.batch_items", was.batch_items != is.batch_items},
           {"limits.log_size", was.log_size != is.log_size},
           {"limits.min_free_disk", was.min_free_disk != is.min_free_disk},
       })) {
    lines.push_back(fmt::format("{} changed", key));
  }
  return lines;
}

std::vector<std::string_view> KeysNeedingRestart(const Config& started, const Config& wanted) {
  const RpcLimits& was = started.rpc.limits;
  const RpcLimits& is = wanted.rpc.limits;
  return KeysWhere({
      {"listen", started.rpc.listen != wanted.rpc.listen},
      {"store", started.postgres != wanted.postgres},
      {"metrics_listen", started.metrics_listen != wanted.metrics_listen},
      {"limits.connections", was.connections != is.connections},
      {"limits.calls", was.calls != is.calls},
      {"limits.uploads", was.uploads != is.uploads},
      {"limits.reply_buffer", was.reply_buffer != is.reply_buffer},
  });
}

}  // namespace cleave
