// Whole commands on 40 MB of English, against coreutils. Ours includes the upload, the job's syncs
// to disk and the download.
#include <filesystem>
#include <fstream>

#include "tests/bench/harness/daemon.h"
#include "tests/bench/harness/row.h"

namespace cleave::bench {
namespace {

constexpr const char* kDictionary = "/usr/share/dictd/gcide.dict.dz";

std::string RunInCLocale(const std::string& script, const std::filesystem::path& input) {
  return RunProgram({"env", "LC_ALL=C", "sh", "-c", script}, input);
}

// `to_our_form` is not timed: it makes the output of `script` comparable.
Result MeasureAgainstCoreutils(const std::string& kind, const std::string& script,
                               const std::string& to_our_form) {
  if (!std::filesystem::exists(kDictionary)) throw MissingPeer("dict-gcide is not installed");
  const Daemon daemon(
      "pools: {cpu: {type: fork_join, parallelism: 2}, text: {type: fork_join, parallelism: 2}}");
  const std::filesystem::path text = daemon.folder() / "gcide.txt";
  std::ofstream(text) << RunProgram({"gzip", "-d"}, kDictionary);

  const auto ours = [&] { return daemon.Cleave({"run", kind, text}); };
  const auto theirs = [&] { return RunInCLocale(script, text); };
  Check(ours() == RunInCLocale(script + " | " + to_our_form, text), "coreutils disagrees");
  const std::vector<double> times = MedianSecondsInTurn(7, {ours, theirs});
  return {.ratio = times[1] / times[0],
          .figures = {{"ours_ms", times[0] * 1e3}, {"coreutils_ms", times[1] * 1e3}}};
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
