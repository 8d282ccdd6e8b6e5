#include "client/command/command_line.h"

#include <charconv>
#include <limits>
#include <stdexcept>

#include "client/command/completion.h"
#include "client/command/console.h"
#include "client/command/parser.h"
#include "util/text.h"
#include "util/units.h"

namespace cleave::client {
namespace {

using Setter = Parser::Setter;

// An unset shell variable must not quietly select the default.
template <typename T>
Setter Assign(T& field) {
  return [&field](const std::string& text) {
    if (text.empty()) throw std::invalid_argument("it is empty");
    field = text;
  };
}

Setter AppendTo(std::vector<std::string>& field) {
  return [&field](const std::string& text) { field.push_back(text); };
}

Setter InsertPair(Strings& field) {
  return [&field](const std::string& text) {
    const size_t equals = text.find('=');
    if (equals == 0 || equals == std::string::npos) {
      throw std::invalid_argument(Quote(text) + " is not KEY=VALUE");
    }
    field[text.substr(0, equals)] = text.substr(equals + 1);
  };
}

template <typename T>
Setter AssignCount(T& field, uint64_t min, uint64_t max = std::numeric_limits<uint64_t>::max()) {
  return [&field, min, max](const std::string& text) { field = ParseCount(text, min, max); };
}

template <typename T>
Setter AssignDuration(T& field) {
  return [&field](const std::string& text) {
    field = ParseDuration(text);
    if (field == std::chrono::nanoseconds(0)) throw std::invalid_argument("it must be more than 0");
  };
}

Setter AssignPriority(int32_t& field) {
  return [&field](const std::string& text) {
    const char* const end = text.data() + text.size();
    const auto parsed = std::from_chars(text.data(), end, field);
    if (parsed.ec != std::errc() || parsed.ptr != end) {
      throw std::invalid_argument(Quote(text) + " is not a whole number such as 10 or -5");
    }
  };
}

constexpr const char* kOverview = R"(Examples:
  cleave run wordcount book.txt -p top=10
  ls "$PWD"/*.iso | cleave batch sha256
  id=$(cleave submit sort big.txt); cleave result "$id" > sorted.txt

Exit status: 0 success, 1 the job did not succeed, 2 bad usage or input,
3 refused for overload, 4 no server or not allowed.)";

class CommandLine {
 public:
  explicit CommandLine(Arguments& arguments) : arguments_(arguments) {
    AddSubmitting();
    AddFollowing();
    AddChanging();
    AddListing();
    AddOperating();
    AddBench();
    program_
        .AddCommand("completion", "Print the script that completes cleave's commands in a shell",
                    "Example:\n  source <(cleave completion bash)", {})
        .AddPositional("SHELL", "bash, zsh or fish",
                       [this](const std::string& shell) { script_ = CompletionScript(shell); });
    for (Parser& parser : with_common_options_) AddCommonOptions(parser);
  }

  Command* Parse(std::span<const std::string> words) {
    if (!words.empty() && words[0] == kCompleteWord) {
      PrintCompletions(program_.grammar(), words.subspan(1));
      return nullptr;
    }
    if (!program_.Parse(words)) return nullptr;
    Print(script_);
    if (all_) arguments_.limit = SIZE_MAX;
    return chosen_;
  }

 private:
  Parser Add(Parser& parent, const char* name, Command* command, const char* description,
             const char* footer = "") {
    return with_common_options_.emplace_back(
        parent.AddCommand(name, description, footer, [=, this] {
          if (command != nullptr) chosen_ = command;
        }));
  }

  void AddCommonOptions(Parser& parser) {
    parser.StartGroup("Options of every command");
    parser.AddOption("--server", "ADDR",
                     "unix:PATH, HOST:PORT or plain://HOST:PORT ($CLEAVE_SERVER)",
                     Assign(arguments_.connection.server));
    parser.AddOption("--access", "ACCESS_FILE", "A remote server's access.yaml ($CLEAVE_ACCESS)",
                     Assign(arguments_.connection.access_file));
    parser.AddFlag("--json", "Print one JSON object a line", arguments_.json);
  }

  void AddInput(Parser& parser, const char* kind, const char* file_help) {
    parser.AddPositional(kind, "What to do; see cleave kinds", Assign(arguments_.spec.kind));
    parser.AddPositional("[FILE]", file_help, Assign(arguments_.file));
    parser.AddOption("-i,--input", "TEXT", "Use this text, not a file",
                     [this](const std::string& text) { arguments_.text = text; });
    parser.Exclude("--input", "FILE");
    parser.AddOption("-p,--param", "PARAM=VALUE...", "Set a parameter of the kind",
                     InsertPair(arguments_.spec.params));
  }

  void AddPlacement(Parser& parser) {
    JobSpec& spec = arguments_.spec;
    parser.StartGroup("Job options");
    parser.AddOption("--pool", "POOL", "Run on this pool, not the kind's own", Assign(spec.pool));
    parser.AddOption("--priority", "N", "Higher runs first, in a pool with a priority queue",
                     AssignPriority(spec.priority));
    parser.AddOption("--timeout", "DURATION", "Limit the running time, such as 30s or 1h30m",
                     AssignDuration(spec.timeout));
    parser.AddOption("--retries", "N", "Try this many more times after a failure",
                     AssignCount(spec.retries, 0, UINT32_MAX));
    parser.AddOption("--label", "KEY=VALUE...", "Tag the job, for cleave list",
                     InsertPair(spec.labels));
  }

  void AddRequestId(Parser& parser) {
    parser.AddOption("--request-id", "TEXT", "Make this safe to repeat: one id, one job",
                     Assign(arguments_.spec.request_id));
  }

  void AddJobOptions(Parser& parser) {
    JobSpec& spec = arguments_.spec;
    AddPlacement(parser);
    AddRequestId(parser);
    parser.AddFlag("--ephemeral", "Store nothing; the job ends with this command", spec.ephemeral);
    parser.Exclude("--request-id", "--ephemeral");
    parser.AddOption("--after", "ID...", "Wait until that job has succeeded", AppendTo(spec.after));
  }

  void AddUnordered(Parser& parser) {
    parser.AddFlag("--unordered", "Print a batch's outputs as they finish", arguments_.unordered);
  }

  void AddSubmitting() {
    constexpr const char* kFileHelp = "The input; standard input if absent or -";
    Parser run = Add(program_, "run", RunCommand, "Submit a job, wait, and write its output",
                     "Ctrl-C cancels the job.\n\nExamples:\n  cleave run fib -i 30\n"
                     "  cleave run sort numbers.txt -p format=numbers > sorted.txt");
    Parser submit = Add(program_, "submit", SubmitCommand, "Submit a job and print its id",
                        "Example:\n  sorted=$(cleave submit sort words.txt)\n"
                        "  cleave run wordcount --input-from \"$sorted\"");
    for (Parser* parser : {&run, &submit}) {
      AddInput(*parser, "KIND", kFileHelp);
      AddJobOptions(*parser);
      parser->AddOption("--input-from", "ID...", "Take that job's output as the input",
                        AppendTo(arguments_.spec.input_from));
    }
    Parser batch = Add(program_, "batch", BatchCommand, "Run a kind once for each line of a list",
                       "Outputs are printed in the list's order. Ctrl-C cancels the batch.\n"
                       "Items are read on the server, so give any path in full.\n\n"
                       "Examples:\n  seq 20 30 | cleave batch fib\n"
                       "  find \"$PWD\" -type f -print0 | cleave batch sha256 -0 --retries 2");
    AddInput(batch, "KIND", "The items, one a line; standard input if absent or -");
    batch.AddFlag("-0,--null", "Items end with NUL, and keep every other byte",
                  arguments_.nul_separated);
    AddUnordered(batch);
    batch.AddFlag("--fail-fast", "Stop at the first item that fails", arguments_.spec.fail_fast);
    batch.AddFlag("--detach", "Print the job's id and return", arguments_.detach);
    AddJobOptions(batch);
  }

  Parser AddForJobs(const char* name, const char* ids, Command* command, const char* description,
                    const char* footer = "") {
    Parser parser = Add(program_, name, command, description, footer);
    parser.AddPositional(ids, "As printed by submit, batch --detach or list",
                         AppendTo(arguments_.ids));
    return parser;
  }

  void AddFollowing() {
    AddForJobs("wait", "ID...", WaitCommand, "Wait until jobs have ended",
               "Example:\n  cleave wait 41 42 && echo both succeeded");
    Parser result = AddForJobs("result", "ID", ResultCommand, "Wait for a job and write its output",
                               "Example:\n  cleave result 42 > sorted.txt");
    AddUnordered(result);
    AddForJobs("status", "ID", StatusCommand, "Show all that is known of a job",
               "Example:\n  cleave status 42 --json | jq -r .state");
    AddForJobs("logs", "ID", LogsCommand, "Print a job's log")
        .AddFlag("-f,--follow", "Keep printing until the job ends", arguments_.follow);
    AddForJobs("watch", "ID", WatchCommand, "Print a line for each change of a job, until it ends");
  }

  void AddChanging() {
    AddForJobs("cancel", "ID...", CancelCommand, "Stop jobs, or take them out of their queues");
    Parser retry = AddForJobs("retry", "ID", RetryCommand,
                              "Submit again a job that did not succeed, and print the new id",
                              "A batch keeps the items that succeeded.\n\n"
                              "Example:\n  cleave result \"$(cleave retry 42)\"");
    AddRequestId(retry);
    AddForJobs("delete", "ID...", DeleteCommand, "Remove ended jobs with their outputs and logs");
  }

  void AddListing() {
    JobFilter& filter = arguments_.filter;
    Parser list = Add(program_, "list", ListCommand, "List jobs, newest first",
                      "Example:\n  cleave list --state failed --label run=nightly --all");
    list.AddOption("--pool", "POOL", "Only those on this pool", Assign(filter.pool));
    list.AddOption("--kind", "KIND", "Only those of this kind", Assign(filter.kind));
    list.AddOption("--state", "STATE", "Only those in this state, such as running or failed",
                   [&filter](const std::string& name) { filter.state = ParseState(name); });
    list.AddOption("--label", "KEY=VALUE...", "Only those with this label",
                   InsertPair(filter.labels));
    list.AddOption("--limit", "N", "At most this many (50)", AssignCount(arguments_.limit, 1));
    list.AddFlag("--all", "Every one", all_);
    list.Exclude("--limit", "--all");
    Add(program_, "kinds", KindsCommand, "List the kinds of job that the server runs");
    Add(program_, "pools", PoolsCommand, "List the pools, with their threads and queues");
    Add(program_, "top", TopCommand, "Show the pools and the running jobs, live",
        "Prints one view when the output is not a terminal.")
        .AddOption("--interval", "DURATION", "Between views (1s)",
                   AssignDuration(arguments_.interval));
  }

  void AddOperating() {
    Add(program_, "health", HealthCommand, "Say whether the server accepts jobs");
    Parser pool = Add(program_, "pool", nullptr, "Change, pause or resume a pool");
    const auto add = [&](const char* name, Command* command, const char* description,
                         const char* footer) {
      Parser parser = Add(pool, name, command, description, footer);
      parser.AddPositional("POOL", "See cleave pools", Assign(arguments_.pool));
      return parser;
    };
    add("set", PoolSetCommand, "Change settings in one step, until the server restarts",
        "Settings: core_threads, max_threads, parallelism, keep_alive, queue_capacity, "
        "rejection.\n\n"
        "Example:\n  cleave pool set io core_threads=16 max_threads=128 keep_alive=30s")
        .AddPositional("SETTING=VALUE...", "Each as KEY=VALUE", InsertPair(arguments_.settings));
    add("pause", PoolPauseCommand, "Queue jobs and start none, also after a restart", "");
    add("resume", PoolResumeCommand, "Start jobs again", "");
    Add(program_, "backup", BackupCommand, "Copy the store while jobs run",
        "To restore it: cleaved --data-dir DIR")
        .AddPositional("DIR", "A new folder on the server", Assign(arguments_.directory));
  }

  void AddBench() {
    Parser bench =
        Add(program_, "bench", BenchCommand, "Load the server; report throughput and latency",
            "With no KIND it sends echo jobs.\n\nExamples:\n  cleave bench --durable\n"
            "  cleave bench fib -i 20 --rate 1000 --duration 30s");
    AddInput(bench, "[KIND]", "Every job's input; 32 bytes if absent");
    bench.AddOption("--duration", "DURATION", "How long to send jobs (5s)",
                    AssignDuration(arguments_.duration));
    bench.AddOption("--concurrency", "N", "The most jobs in flight (256)",
                    AssignCount(arguments_.concurrency, 1));
    bench.AddOption("--rate", "N", "Send this many a second, not as many as possible",
                    AssignCount(arguments_.rate, 1));
    bench.AddFlag("--durable", "Store the jobs; they stay for the server's retention",
                  arguments_.durable);
    AddPlacement(bench);
  }

  Arguments& arguments_;
  Parser program_{"cleave", "Runs jobs on a Cleave server.", kOverview, "cleave " CLEAVE_VERSION};
  std::vector<Parser> with_common_options_{program_};
  Command* chosen_ = nullptr;
  std::string_view script_;
  bool all_ = false;
};

}  // namespace

Command* ParseCommandLine(std::span<const std::string> words, Arguments& arguments) {
  return CommandLine(arguments).Parse(words);
}

}  // namespace cleave::client
