// The commands that look at jobs or change them.
#include <unistd.h>

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "cleave/base/scope_exit.h"
#include "cleave/executor/factories.h"
#include "client/command/commands.h"
#include "client/command/console.h"
#include "client/command/views.h"
#include "util/text.h"
#include "util/units.h"

namespace cleave::client {
namespace {

// Printable, but for line ends and tabs.
std::string PrintableLines(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const size_t end = std::min(text.find_first_of("\n\t"), text.size());
    result.append(Printable(text.substr(0, end))).append(text.substr(end, 1));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return result;
}

// Only a warning, since the store may hold jobs of a kind or pool that is no longer declared.
void WarnIfUnknown(std::string_view what, std::string_view given, const auto& declared) {
  std::vector<std::string_view> names(declared.size());
  std::ranges::transform(declared, names.begin(),
                         [](const auto& one) { return std::string_view(one.name); });
  if (std::ranges::count(names, given) == 0) Warn(UnknownChoice(what, given, names));
}

}  // namespace

ExitStatus ForEachJob(const Arguments& arguments, FunctionRef<ExitStatus(const JobId&)> act) {
  ExitStatus worst = kExitSuccess;
  const auto skip = [&](const Error& error) {
    Warn(error.what());
    worst = kExitBadUsage;
  };
  for (const JobId& id : arguments.ids) {
    try {
      worst = std::max(worst, act(id));
    } catch (const NotFound& error) {
      skip(error);
    } catch (const InvalidRequest& error) {
      skip(error);
    } catch (const Conflict& error) {
      skip(error);
    }
  }
  return worst;
}

std::string StateLine(const Job& job, const Arguments& arguments) {
  if (arguments.json) return ToJson(job).Line();
  return Printable(job.id + ' ' + Situation(job)) + '\n';
}

ExitStatus StatusCommand(Client& client, const Arguments& arguments) {
  const Job job = client.Get(arguments.ids[0]);
  Print(arguments.json ? ToJson(job).Line() : Details(job));
  return kExitSuccess;
}

ExitStatus WatchCommand(Client& client, const Arguments& arguments) {
  std::string shown;
  const auto show = [&](const Job& job) {
    const std::string line = StateLine(job, arguments);
    if (line != std::exchange(shown, line)) Print(line);
  };
  return Conclude(client.Follow(arguments.ids[0], {.on_job = show}));
}

ExitStatus LogsCommand(Client& client, const Arguments& arguments) {
  const bool to_terminal = isatty(STDOUT_FILENO) != 0;
  uint32_t attempt = 1;
  bool line_ended = true;
  const auto mark = [&](const std::string& note) {
    Print(fmt::format("{}[{}]\n", std::exchange(line_ended, true) ? "" : "\n", note));
  };
  client.ReadLog(arguments.ids[0], arguments.follow, [&](const LogChunk& chunk) {
    if (arguments.json) {
      Json json;
      json.Add("attempt", chunk.attempt).Add("cut_bytes", chunk.cut_bytes).Add("text", chunk.text);
      return Print(json.Line());
    }
    if (chunk.attempt > attempt) mark(fmt::format("attempt {}", attempt = chunk.attempt));
    if (chunk.cut_bytes > 0) mark(FormatSize(chunk.cut_bytes) + " cut");
    Print(to_terminal ? PrintableLines(chunk.text) : std::string(chunk.text));
    if (!chunk.text.empty()) line_ended = chunk.text.ends_with('\n');
  });
  return kExitSuccess;
}

ExitStatus ListCommand(Client& client, const Arguments& arguments) {
  const JobFilter& filter = arguments.filter;
  Table table = JobTable();
  bool found = false;
  const bool more = client.List(filter, arguments.limit, [&](std::span<const Job> jobs) {
    found = true;
    std::string lines;
    for (const Job& job : jobs) {
      if (arguments.json) {
        lines += ToJson(job).Line();
      } else {
        AddRow(table, job);
      }
    }
    Print(arguments.json ? lines : table.Take());
  });
  if (!found && !filter.kind.empty()) WarnIfUnknown("kind", filter.kind, client.Kinds());
  if (!found && !filter.pool.empty()) WarnIfUnknown("pool", filter.pool, client.Pools());
  if (arguments.json) return kExitSuccess;
  Print(table.Take());
  if (more)
    Warn(fmt::format("these are the newest {}; see more with --limit or --all", arguments.limit));
  return kExitSuccess;
}

ExitStatus CancelCommand(Client& client, const Arguments& arguments) {
  // Requests under way together share a sync to disk, and a job that is slow to stop holds up only
  // its own.
  constexpr size_t kAtOnce = 64;
  const auto pool = MakeFixedThreadPool(kAtOnce);
  const ScopeExit drop_the_rest([&] { pool->ShutdownNow(); });
  std::vector<Future<Job>> replies;
  replies.reserve(arguments.ids.size());
  for (const JobId& id : arguments.ids) {
    replies.push_back(pool->Submit([&client, &id] { return client.Cancel(id); }));
  }
  auto reply = replies.begin();
  return ForEachJob(arguments, [&](const JobId&) {
    const Job& job = reply++->Get();
    Print(StateLine(job, arguments));
    if (job.state != State::kCancelled) Warn(NameOf(job) + " had already ended");
    return kExitSuccess;
  });
}

ExitStatus RetryCommand(Client& client, const Arguments& arguments) {
  return Announce(client.Retry(arguments.ids[0], arguments.spec.request_id), arguments);
}

ExitStatus DeleteCommand(Client& client, const Arguments& arguments) {
  return ForEachJob(arguments, [&](const JobId& id) {
    client.Delete(id);
    if (arguments.json) Print(Json().Add("id", id).Add("deleted", true).Line());
    return kExitSuccess;
  });
}

}  // namespace cleave::client
