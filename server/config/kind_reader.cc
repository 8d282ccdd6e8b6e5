#include "server/config/kind_reader.h"

#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "server/config/names.h"

namespace cleave {
namespace {

using Fields = std::vector<Setting::Field>;

constexpr EnumNames<OnInterrupt, 2> kOnInterruptNames{{"rerun", "fail"}};
constexpr EnumNames<bool, 2> kSplitsLines{{"none", "lines"}};

std::vector<std::string> ReadArguments(const Setting& list) {
  if (list.is_text() && list.Text().find(' ') != std::string::npos) {
    list.Fail(R"(no shell reads this, so write a list of arguments, such as [gzip, -c, "{}"])");
  }
  std::vector<std::string> arguments;
  for (const Setting& item : list.Items()) arguments.push_back(item.Text());
  if (arguments.empty()) list.Fail("the list needs at least a program");
  return arguments;
}

std::vector<int> ReadExitCodes(const Setting& list) {
  std::vector<int> codes;
  for (const Setting& item : list.Items()) codes.push_back(static_cast<int>(item.Count(0, 255)));
  if (codes.empty()) list.Fail("the list needs at least one exit code");
  return codes;
}

Fields ProcessFields(ProcessConfig& process) {
  return {
      {"params",
       [&](const Setting& s) {
         for (const Setting& param : s.Entries()) {
           auto& default_value = process.params[param.key()];
           if (!param.is_null()) default_value = param.Text();
         }
       }},
      {"env",
       [&](const Setting& s) {
         for (const Setting& variable : s.Entries()) process.env[variable.key()] = variable.Text();
       }},
      {"working_dir", [&](const Setting& s) { process.working_dir = s.Path(); }},
      {"memory_limit", [&](const Setting& s) { process.memory_limit = s.Size(1 << 20); }},
      {"cpu_limit", [&](const Setting& s) { process.cpu_limit = s.PositiveDuration(); }},
      {"kill_after", [&](const Setting& s) { process.kill_after = s.Duration(); }},
  };
}

Fields CommandFields(CommandConfig& command) {
  return {
      {"ok_exit", [&](const Setting& s) { command.ok_exit = ReadExitCodes(s); }},
      {"split", [&](const Setting& s) { command.split_lines = s.Choice(kSplitsLines); }},
      {"merge",
       [&](const Setting& s) {
         if (!command.split_lines) s.Fail("there is nothing to merge without `split: lines`");
         command.merge = ReadArguments(s);
       }},
  };
}

Fields WorkerFields(WorkerConfig& worker) {
  return {
      {"idle_timeout", [&](const Setting& s) { worker.idle_timeout = s.PositiveDuration(); }},
      {"max_depth", [&](const Setting& s) { worker.max_depth = s.Count(1); }},
      {"max_tasks", [&](const Setting& s) { worker.max_tasks = s.Count(1); }},
  };
}

Fields JobFields(KindConfig& kind, const std::vector<PoolConfig>& pools) {
  return {
      {"pool",
       [&](const Setting& s) {
         const std::vector<std::string_view> names = NamesOf(pools);
         const auto index = FindChoice(s.Text(), names);
         if (!index) s.Fail(UnknownChoice("pool", s.Text(), names));
         kind.pool = names[*index];
       }},
      {"description", [&](const Setting& s) { kind.description = s.Text(); }},
      {"retries", [&](const Setting& s) { kind.retries = s.Count(0, kMaxRetries); }},
      {"timeout", [&](const Setting& s) { kind.timeout = s.PositiveDuration(); }},
      {"on_interrupt", [&](const Setting& s) { kind.on_interrupt = s.Choice(kOnInterruptNames); }},
  };
}

// The keys that an entry may have depend on which of `command`, `worker` and `plugin` it has. Those
// are read first, and the others are then refused where they do not apply.
class KindReader {
 public:
  KindReader(const Setting& entry, const std::vector<PoolConfig>& pools, std::string default_pool)
      : kind_{.name = entry.key(), .pool = std::move(default_pool), .location = entry.Location()} {
    process_.working_dir = entry.Folder();
    AddBody("command", [this](const Setting& s) { process_.argv = ReadArguments(s); });
    AddBody("worker", [this](const Setting& s) { process_.argv = ReadArguments(s); });
    AddBody("plugin", [this](const Setting& s) { plugin_.library = s.Path(); });
    std::ranges::move(JobFields(kind_, pools), std::back_inserter(fields_));
    AddOnlyFor({"command", "worker"}, ProcessFields(process_));
    AddOnlyFor({"command"}, CommandFields(command_));
    AddOnlyFor({"worker"}, WorkerFields(worker_));
    entry.Read(fields_);
  }

  KindConfig Take() && {
    command_.process = worker_.process = process_;
    if (body_ == "command") kind_.body = std::move(command_);
    if (body_ == "worker") kind_.body = std::move(worker_);
    if (body_ == "plugin") kind_.body = std::move(plugin_);
    return std::move(kind_);
  }

 private:
  void AddBody(std::string_view key, const std::function<void(const Setting&)>& read) {
    fields_.push_back({key, [=, this](const Setting& s) {
                         if (!body_.empty()) s.Fail(fmt::format("the kind is already a {}", body_));
                         body_ = key;
                         read(s);
                       }});
  }

  void AddOnlyFor(const std::vector<std::string_view>& bodies, const Fields& fields) {
    for (const Setting::Field& field : fields) {
      fields_.push_back({field.key, [=, this](const Setting& s) {
                           if (!FindChoice(body_, bodies)) {
                             s.Fail(fmt::format("only a kind with `{}` has this key",
                                                fmt::join(bodies, "` or `")));
                           }
                           field.read(s);
                         }});
    }
  }

  Fields fields_;
  // The key that says what the kind runs; empty for a built-in kind.
  std::string_view body_;
  KindConfig kind_;
  ProcessConfig process_;
  CommandConfig command_;
  WorkerConfig worker_;
  PluginConfig plugin_;
};

}  // namespace

void ReadKinds(const Setting& section, const std::vector<PoolConfig>& pools,
               std::vector<KindConfig>& kinds) {
  const std::vector<KindConfig> built_in = kinds;
  for (const Setting& entry : section.Entries("kind")) {
    CheckName(entry, NamesOf(kinds));
    KindConfig* const replaced = FindNamed(kinds, entry.key());
    KindConfig kind = KindReader(entry, pools, replaced ? replaced->pool : "cpu").Take();
    if (!replaced && std::holds_alternative<BuiltinConfig>(kind.body)) {
      entry.Fail("needs a `command`, `worker` or `plugin`, or it is an " +
                 UnknownChoice("built-in kind", kind.name, NamesOf(built_in)));
    }
    (replaced ? *replaced : kinds.emplace_back()) = std::move(kind);
  }
}

}  // namespace cleave
