#include "client/command/views.h"

#include <algorithm>
#include <ctime>
#include <vector>

#include <fmt/chrono.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "client/command/console.h"
#include "util/units.h"

namespace cleave::client {
namespace {

std::string LocalTime(const std::optional<Time>& time) {
  if (!time) return "";
  const std::time_t seconds = std::chrono::system_clock::to_time_t(*time);
  std::tm local{};
  return fmt::format("{:%F %T}", *localtime_r(&seconds, &local));
}

void AddTime(Json& json, std::string_view key, const std::optional<Time>& time) {
  if (!time) return;
  const std::tm utc = fmt::gmtime(std::chrono::system_clock::to_time_t(*time));
  json.Add(key, fmt::format("{:%FT%T}.{:06}Z", utc, time->time_since_epoch().count() % 1'000'000));
}

void AddFailure(Json& json, const std::optional<Failure>& failure) {
  if (failure) json.Add("error", failure->message).Add("bad_input", failure->bad_input);
}

std::string Pairs(const Strings& strings) {
  std::vector<std::string> pairs;
  for (const auto& [key, value] : strings) pairs.push_back(fmt::format("{}={}", key, value));
  return fmt::to_string(fmt::join(pairs, " "));
}

}  // namespace

double Seconds(std::chrono::nanoseconds duration) {
  return std::chrono::duration<double>(duration).count();
}

Json ToJson(const Job& job) {
  Json json;
  json.Add("id", job.id).Add("kind", job.kind).Add("pool", job.pool).Add("state", Name(job.state));
  AddFailure(json, job.failure);
  if (!job.wait_reason.empty()) json.Add("wait_reason", job.wait_reason);
  json.Add("batch", job.batch)
      .Add("progress", Json()
                           .Add("done", job.progress.done)
                           .Add("total", job.progress.total)
                           .Add("failed_items", job.progress.failed_items))
      .Add("input_size", job.input_size)
      .Add("output_size", job.output_size)
      .Add("params", job.params)
      .Add("labels", job.labels)
      .Add("request_id", job.request_id)
      .Add("priority", job.priority)
      .Add("attempts", job.attempts);
  std::vector<Json> failed_attempts;
  for (const FailedAttempt& attempt : job.failed_attempts) {
    Json& entry = failed_attempts.emplace_back();
    entry.Add("number", attempt.number).Add("error", attempt.error);
    AddTime(entry, "start_time", attempt.start_time);
    AddTime(entry, "end_time", attempt.end_time);
  }
  json.Add("failed_attempts", failed_attempts);
  json.Add("after", job.after).Add("input_from", job.input_from);
  if (!job.retry_of.empty()) json.Add("retry_of", job.retry_of);
  AddTime(json, "create_time", job.create_time);
  AddTime(json, "start_time", job.start_time);
  AddTime(json, "end_time", job.end_time);
  return json;
}

Json ToJson(const ItemResult& item) {
  Json json;
  json.Add("index", item.index).Add("attempts", item.attempts);
  AddFailure(json, item.failure);
  if (!item.failure) json.Add("output", item.output);
  return json;
}

Json ToJson(const Kind& kind) {
  std::vector<Json> params;
  for (const Param& param : kind.params) {
    params.emplace_back().Add("name", param.name).Add("description", param.description);
    if (param.default_value) params.back().Add("default", *param.default_value);
  }
  return Json()
      .Add("name", kind.name)
      .Add("pool", kind.pool)
      .Add("type", kind.type)
      .Add("description", kind.description)
      .Add("params", params);
}

Json ToJson(const Pool& pool) {
  Json json;
  json.Add("name", pool.name).Add("type", pool.type).Add("paused", pool.paused);
  if (pool.parallelism > 0) json.Add("parallelism", pool.parallelism);
  if (pool.queue_capacity != kUnbounded) json.Add("queue_capacity", pool.queue_capacity);
  return json.Add("queue_type", pool.queue_type)
      .Add("core_threads", pool.core_threads)
      .Add("max_threads", pool.max_threads)
      .Add("keep_alive_seconds", Seconds(pool.keep_alive))
      .Add("rejection", pool.rejection)
      .Add("threads", pool.stats.threads)
      .Add("active_threads", pool.stats.active_threads)
      .Add("queued_jobs", pool.stats.queued_jobs)
      .Add("oldest_queued_seconds", Seconds(pool.stats.oldest_queued))
      .Add("busy_seconds", Seconds(pool.stats.busy_time))
      .Add("steals", pool.stats.steals)
      .Add("submitted_jobs", pool.stats.submitted_jobs)
      .Add("finished_jobs", pool.stats.finished_jobs)
      .Add("failed_jobs", pool.stats.failed_jobs)
      .Add("rejected_jobs", pool.stats.rejected_jobs);
}

std::string NameOf(const Job& job) { return job.id.empty() ? "the job" : "job " + job.id; }

std::string RunTime(const Job& job) {
  if (!job.start_time || job.state < State::kRunning) return "";
  const auto now = std::chrono::time_point_cast<Time::duration>(std::chrono::system_clock::now());
  return FormatDuration(std::max(job.end_time.value_or(now) - *job.start_time, Time::duration()));
}

std::string ProgressOf(const Job& job) {
  const auto& [done, total, failed] = job.progress;
  if (job.batch) {
    return fmt::format("{}/{} items{}", done, total,
                       failed > 0 ? fmt::format(", {} failed", failed) : "");
  }
  if (total == 0 || IsFinal(job.state)) return "";
  return fmt::format("{:.0f}%", 100 * static_cast<double>(done) / static_cast<double>(total));
}

std::string Situation(const Job& job) {
  if (job.state == State::kWaiting && !job.wait_reason.empty())
    return "waiting for " + job.wait_reason;
  const std::string detail = ProgressOf(job);
  return fmt::format("{}{}{}", Name(job.state), detail.empty() ? "" : ": ", detail);
}

std::string Details(const Job& job) {
  Table table;
  const auto add = [&](const std::string& name, const std::string& value) {
    if (!value.empty()) table.Add({name, value});
  };
  add("id", job.id);
  add("kind", job.kind);
  add("pool", job.pool);
  add("state", Situation(job));
  if (job.failure) add("error", job.failure->message);
  add("params", Pairs(job.params));
  add("labels", Pairs(job.labels));
  if (job.priority != 0) add("priority", std::to_string(job.priority));
  add("after", fmt::to_string(fmt::join(job.after, " ")));
  add("input from", fmt::to_string(fmt::join(job.input_from, " ")));
  add("retry of", job.retry_of);
  add("request id", job.request_id);
  add("input", FormatSize(job.input_size));
  if (job.ok() && !job.batch) add("output", FormatSize(job.output_size));
  add("created", LocalTime(job.create_time));
  add("started", LocalTime(job.start_time));
  add("ended", LocalTime(job.end_time));
  add("run time", RunTime(job));
  add("attempts", std::to_string(job.attempts));
  for (const FailedAttempt& attempt : job.failed_attempts) {
    add(fmt::format("attempt {}", attempt.number),
        fmt::format("{}  {}", LocalTime(attempt.end_time), attempt.error));
  }
  return table.Take();
}

Table JobTable() {
  return Table({"ID", "KIND", "POOL", "STATE", "CREATED", ">RUN TIME", "PROGRESS", "NOTE"});
}

void AddRow(Table& table, const Job& job) {
  constexpr size_t kLongestNote = 60;
  std::string note = Pairs(job.labels);
  if (job.state == State::kWaiting) note = Situation(job);
  if (job.failure) note = job.failure->message;
  const std::string_view shown = Clip(note, kLongestNote);
  table.Add({job.id, job.kind, job.pool, std::string(Name(job.state)), LocalTime(job.create_time),
             RunTime(job), ProgressOf(job),
             fmt::format("{}{}", shown, shown.size() < note.size() ? "..." : "")});
}

std::string QueueOf(const Pool& pool) {
  const std::string queued = std::to_string(pool.stats.queued_jobs);
  return pool.queue_capacity == kUnbounded ? queued
                                           : fmt::format("{}/{}", queued, pool.queue_capacity);
}

std::string PoolTable(std::span<const Pool> pools) {
  using std::to_string;
  Table table({"POOL", "TYPE", ">CORE", ">MAX", ">THREADS", ">ACTIVE", "QUEUE", ">QUEUED",
               "REJECTION", ">FINISHED", ">FAILED", ">REJECTED", ""});
  for (const Pool& pool : pools) {
    const PoolStats& stats = pool.stats;
    table.Add(
        {pool.name,
         pool.parallelism > 0 ? fmt::format("{}({})", pool.type, pool.parallelism) : pool.type,
         to_string(pool.core_threads), to_string(pool.max_threads), to_string(stats.threads),
         to_string(stats.active_threads), pool.queue_type, QueueOf(pool), pool.rejection,
         to_string(stats.finished_jobs), to_string(stats.failed_jobs),
         to_string(stats.rejected_jobs), pool.paused ? "paused" : ""});
  }
  return table.Take();
}

std::string KindTable(std::span<const Kind> kinds) {
  Table table({"KIND", "POOL", "TYPE", "PARAMS", "DESCRIPTION"});
  for (const Kind& kind : kinds) {
    std::vector<std::string> params;
    params.reserve(kind.params.size());
    for (const Param& param : kind.params) {
      params.push_back(param.default_value ? fmt::format("[{}]", param.name) : param.name);
    }
    table.Add({kind.name, kind.pool, kind.type, fmt::to_string(fmt::join(params, " ")),
               kind.description});
  }
  return table.Take();
}

ExitStatus Conclude(const Job& job) {
  if (job.ok()) return kExitSuccess;
  const Failure failure = job.failure.value_or(Failure());
  Warn(fmt::format("{} {}{}{}", NameOf(job), Name(job.state), failure.message.empty() ? "" : ": ",
                   failure.message));
  if (job.batch && job.progress.done < job.progress.total) {
    // What made a batch fail early would most likely stop its retry too.
    const bool worth_retrying = !job.id.empty() && job.state != State::kFailed;
    Warn(fmt::format("{} of its {} items did not finish, and have no output{}",
                     job.progress.total - job.progress.done, job.progress.total,
                     worth_retrying ? "; to run them: cleave retry " + job.id : ""));
  }
  return failure.bad_input ? kExitBadUsage : kExitJobFailed;
}

}  // namespace cleave::client
