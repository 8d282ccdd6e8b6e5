// Users' own programs as durable jobs, each timed as a whole `cleave` command.
#include <algorithm>
#include <fstream>
#include <limits>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "tests/bench/harness/daemon.h"
#include "tests/bench/harness/dictionary.h"
#include "tests/bench/harness/row.h"
#include "util/file.h"

namespace cleave::bench {
namespace {

// Declares the kind "mine", on two threads.
Daemon DaemonWithKind(std::string_view settings) {
  return Daemon(
      fmt::format("pools: {{two: {{type: thread_pool, core_threads: 2, max_threads: 2}}}}\n"
                  "kinds: {{mine: {{pool: two, {}}}}}\n",
                  settings));
}

std::filesystem::path SaveItems(const Daemon& daemon, int count) {
  std::filesystem::path path = daemon.folder() / "items";
  std::ofstream file(path);
  for (int i = 0; i < count; ++i) file << i << '\n';
  return path;
}

Result MeasureCommand() {
  constexpr int kItems = 2000;
  const std::string xargs = RequireProgram("xargs", "findutils");
  const Daemon daemon = DaemonWithKind(R"(command: [/bin/true, "{}"])");
  const std::filesystem::path items = SaveItems(daemon, kItems);
  const std::vector<double> seconds =
      MedianSecondsInTurn(7, {[&] { daemon.Cleave({"batch", "mine", items}); },
                              [&] { RunProgram({xargs, "-P2", "-n1", "/bin/true"}, items); }});
  return {.ratio = seconds[1] / seconds[0],
          .figures = {{"ours_per_s", kItems / seconds[0]}, {"xargs_per_s", kItems / seconds[1]}}};
}

Result MeasureWorker() {
  constexpr int kItems = 100'000;
  const std::string python = RequireProgram("/usr/bin/python3", "python3");
  const Daemon daemon = DaemonWithKind(
      fmt::format("worker: ['{}', -Bc, '{}'], env: {{PYTHONPATH: '{}'}}", python,
                  "import cleave_worker; cleave_worker.serve(lambda task: task.input)",
                  (SourceDir() / "client/python").string()));
  const std::filesystem::path items = SaveItems(daemon, kItems);

  std::string echoed;
  const double ours = MedianSeconds(7, [&] { echoed = daemon.Cleave({"batch", "mine", items}); });
  Check(echoed == ReadFile(items), "the echoes differ from the items");

  const auto pool_seconds = [&](const char* chunk_size) {
    const Command command = {python, SourceDir() / "tests/bench/peers/echo_pool.py", items,
                             chunk_size};
    std::vector<double> runs(3);
    for (double& seconds : runs) seconds = std::stod(RunProgram(command));
    return Median(runs);
  };
  const double theirs = pool_seconds("1");
  return {.ratio = theirs / ours,
          .figures = {{"ours_per_s", kItems / ours},
                      {"imap_per_s", kItems / theirs},
                      {"imap_chunks_of_256_per_s", kItems / pool_seconds("256")}},
          .notes = {"The ratio is against imap's default, which like ours reports item by item."}};
}

Result MeasureSplit() {
  const std::string parallel = RequireProgram("parallel", "parallel");
  const TempDir folder;
  const std::filesystem::path text = SaveDictionary(folder.path());

  Result result{.ratio = std::numeric_limits<double>::infinity()};
  // Little output, as much output as input, and real work on each line.
  for (const Command& program : {Command{"grep", "-aF", "Shak"}, Command{"tr", "a-z", "A-Z"},
                                 Command{"awk", "{print NF, $1}"}}) {
    const Daemon daemon =
        DaemonWithKind(fmt::format("split: lines, command: ['{}']", fmt::join(program, "', '")));
    Command peer = {"env",     "LC_ALL=C", parallel, "--will-cite", "-j2", "--keep-order",
                    "--quote", "--block",  "-1",     "--pipepart",  "-a",  text};
    peer.insert(peer.end(), program.begin(), program.end());

    std::string ours;
    std::string theirs;
    const std::vector<double> seconds = MedianSecondsInTurn(
        7,
        {[&] { ours = daemon.Cleave({"run", "mine", text}); }, [&] { theirs = RunProgram(peer); }});
    Check(!ours.empty() && ours == theirs, "the outputs differ");
    result.ratio = std::min(result.ratio, seconds[1] / seconds[0]);
    result.figures.emplace_back(program[0] + "_ours_ms", seconds[0] * 1e3);
    result.figures.emplace_back(program[0] + "_parallel_ms", seconds[1] * 1e3);
  }
  return result;
}

const Registered kCommandRow(
    {.name = "command", .ratio = "our rate / xargs's", .at_least = 1.4, .run = MeasureCommand});
const Registered kWorkerRow({.name = "worker",
                             .ratio = "our rate / multiprocessing's",
                             .at_least = 2,
                             .run = MeasureWorker});
const Registered kSplitRow({.name = "split",
                            .ratio = "parallel --pipepart's time / ours, the worst of three",
                            .at_least = 1,
                            .run = MeasureSplit});

}  // namespace
}  // namespace cleave::bench
