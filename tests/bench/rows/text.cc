// Whole commands on 40 MB of English, against coreutils. Ours includes the upload, the job's syncs
// to disk and the download.
#include <filesystem>
#include <optional>

#include "tests/bench/harness/daemon.h"
#include "tests/bench/harness/dictionary.h"
#include "tests/bench/harness/row.h"

namespace cleave::bench {
namespace {

Command InCLocale(const std::string& script) { return {"env", "LC_ALL=C", "sh", "-c", script}; }

// From its start to its exit, with its output going to a file.
double SecondsToRun(const Command& command, const std::filesystem::path& input) {
  std::optional<Program> program;
  return Seconds([&] { program.emplace(command, input).Wait(); });
}

// `to_our_form` is not timed: it makes the output of `script` comparable.
Result MeasureAgainstCoreutils(const std::string& kind, const std::string& script,
                               const std::string& to_our_form) {
  const Daemon daemon(
      "pools: {cpu: {type: fork_join, parallelism: 2}, text: {type: fork_join, parallelism: 2}}");
  const std::filesystem::path text = SaveDictionary(daemon.folder());
  const Command run = {BinDir() / "cleave", "run", kind, "--server", daemon.address()};
  Check(RunProgram(run, text) == RunProgram(InCLocale(script + " | " + to_our_form), text),
        "coreutils disagrees");

  std::vector<double> ours;
  std::vector<double> theirs;
  for (int round = 0; round < 7; ++round) {
    ours.push_back(SecondsToRun(run, text));
    theirs.push_back(SecondsToRun(InCLocale(script), text));
  }
  return {.ratio = Median(theirs) / Median(ours),
          .figures = {{"ours_ms", Median(ours) * 1e3}, {"coreutils_ms", Median(theirs) * 1e3}}};
}

Result MeasureWordcount() {
  return MeasureAgainstCoreutils("wordcount", R"(tr -s '[:space:]' '\n' | sort | uniq -c)",
                                 R"(sort -s -k1,1nr | sed -nE 's/^ *([0-9]+) ([^ ].*)/\2\t\1/p')");
}

Result MeasureSortLines() { return MeasureAgainstCoreutils("sort", "sort --parallel=2", "cat"); }

const Registered kWordcountRow({.name = "wordcount",
                                .ratio = "time of tr, sort and uniq -c / ours",
                                .at_least = 6,
                                .run = MeasureWordcount});
const Registered kSortLinesRow({.name = "sort_lines",
                                .ratio = "time of sort --parallel=2 / ours",
                                .at_least = 1,
                                .run = MeasureSortLines});

}  // namespace
}  // namespace cleave::bench
