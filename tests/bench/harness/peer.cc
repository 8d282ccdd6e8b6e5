#include "tests/bench/harness/peer.h"

#include <algorithm>
#include <filesystem>
#include <sstream>
#include <string>

#include <fmt/core.h>

#include "tests/bench/harness/program.h"

namespace cleave::bench {
namespace {

std::filesystem::path PeerSource(std::string_view name) {
  return SourceDir() / "tests/bench/peers" / name;
}

void RequireFile(const std::filesystem::path& path, std::string_view package) {
  if (std::filesystem::exists(path)) return;
  throw MissingPeer(fmt::format("{} is missing: install {}", path.string(), package));
}

Command BuildTbb() {
  RequireFile("/usr/include/oneapi/tbb.h", "libtbb-dev");
  const std::filesystem::path program = CLEAVE_BENCH_DIR "/tbb-peer";
  const auto changed = std::max(last_write_time(PeerSource("tbb.cc")),
                                last_write_time(SourceDir() / "tests/bench/loads.h"));
  if (!exists(program) || last_write_time(program) < changed) {
    // The compiler that matches the package, which need not be the one that built this.
    RunProgram({"/usr/bin/c++", "-std=c++20", "-O3", "-DNDEBUG", "-I", SourceDir(),
                PeerSource("tbb.cc"), "-ltbb", "-o", program});
  }
  return {program};
}

// Cargo writes beside its manifest, so it is given a copy.
Command BuildRayon() {
  using std::filesystem::copy_options;
  const std::string cargo = RequireProgram("cargo", "cargo");
  RequireFile("/usr/share/doc/librust-rayon-dev", "librust-rayon-dev");
  const std::filesystem::path folder = CLEAVE_BENCH_DIR "/rayon";
  copy(PeerSource("rayon"), folder, copy_options::recursive | copy_options::update_existing);
  RunProgram({cargo, "build", "--release", "--offline", "--manifest-path", folder / "Cargo.toml",
              "--target-dir", folder / "target", "--config",
              "source.crates-io.replace-with='debian'", "--config",
              "source.debian.directory='/usr/share/cargo/registry'"});
  return {folder / "target/release/rayon-peer"};
}

// A heap of fixed size, touched in advance, and the collector with the best throughput.
Command BuildJava() {
  RequireProgram("javac", "default-jdk-headless");
  return {RequireProgram("java", "default-jdk-headless"),
          "-XX:+UseParallelGC",
          "-Xms1g",
          "-Xmx1g",
          "-XX:+AlwaysPreTouch",
          PeerSource("Peer.java")};
}

struct PeerProgram {
  std::string_view name;
  Command (*build)();
};

constexpr PeerProgram kPeerPrograms[] = {
    {"tbb", BuildTbb}, {"rayon", BuildRayon}, {"java", BuildJava}};

}  // namespace

std::optional<double> TimePeer(Peer peer, std::string_view load, uint64_t expected,
                               Result& result) {
  const auto [name, build] = kPeerPrograms[static_cast<size_t>(peer)];
  Command command;
  try {
    command = build();
  } catch (const MissingPeer& missing) {
    result.notes.emplace_back(missing.what());
    return std::nullopt;
  }
  command.emplace_back(load);
  double seconds = 0;
  uint64_t answer = 0;
  std::istringstream(RunProgram(command)) >> seconds >> answer;
  Check(answer == expected, fmt::format("{} answered {}, not {}", name, answer, expected));
  result.figures.emplace_back(fmt::format("{}_ms", name), seconds * 1e3);
  return seconds;
}

}  // namespace cleave::bench
