#include "server/kinds/process/spawn.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/uio.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <cstring>
#include <vector>

#include "server/kinds/process/blocked_signals.h"
#include "server/kinds/process/process_tree.h"
#include "util/file.h"

namespace cleave {
namespace {

constexpr int kCannotStart = 127;

// Read before the daemon raises its own, which would break a child that uses select(2).
const rlimit kInheritedFileLimit = [] {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  return limit;
}();

// Everything that the child needs, made ready by the parent.
struct Launch {
  const Program& program;
  const Ward& ward;
  std::vector<char*> argv;
  std::vector<char*> envp;
  std::vector<int> fds;
};

std::vector<char*> CStrings(std::span<const std::string> first,
                            std::span<const std::string> second = {}) {
  std::vector<char*> pointers;
  pointers.reserve(first.size() + second.size() + 1);
  for (const auto strings : {first, second}) {
    for (const std::string& text : strings) pointers.push_back(const_cast<char*>(text.c_str()));
  }
  pointers.push_back(nullptr);
  return pointers;
}

// From here to exec the child runs in the parent's memory, beside its other threads. It must not
// allocate, lock or throw.

[[noreturn]] void GiveUp(int log, const char* doing, const char* subject = "") {
  const auto piece = [](const char* text) { return iovec{const_cast<char*>(text), strlen(text)}; };
  const std::array pieces = {
      piece("cleave: cannot "),      piece(doing), piece(subject), piece(": "),
      piece(strerrordesc_np(errno)), piece("\n")};
  [[maybe_unused]] const ssize_t written = writev(log, pieces.data(), pieces.size());
  _exit(kCannotStart);
}

bool InstallDescriptors(std::span<int> fds) {
  const int count = static_cast<int>(fds.size());
  // One that sits where another must go moves out of the way first.
  for (int& fd : fds) {
    const int clear = fd < count ? fcntl(fd, F_DUPFD, count) : fd;
    if (clear < 0) return false;
    fd = clear;
  }
  for (int i = 0; i < count; ++i) {
    if (dup2(fds[i], i) < 0) return false;
  }
  return close_range(count, ~0U, 0) == 0;
}

bool SetLimits(const ProcessConfig& config) {
  // Not RLIMIT_AS: Go, Java and Node reserve far more address space than they use.
  if (const auto bytes = config.memory_limit) {
    const rlimit limit{*bytes, *bytes};
    if (setrlimit(RLIMIT_DATA, &limit) != 0) return false;
  }
  if (config.cpu_limit) {
    // XCPU at the limit, and KILL for a program that carries on.
    const rlim_t seconds = std::chrono::ceil<std::chrono::seconds>(*config.cpu_limit).count();
    const rlimit limit{seconds, seconds + 1};
    if (setrlimit(RLIMIT_CPU, &limit) != 0) return false;
  }
  return setrlimit(RLIMIT_NOFILE, &kInheritedFileLimit) == 0;
}

// An ignored signal and the mask would survive exec, and a handler must not run before it.
void ResetSignals() {
  const struct sigaction standard{};
  for (int signal = 1; signal < NSIG; ++signal) sigaction(signal, &standard, nullptr);
  const sigset_t none{};
  sigprocmask(SIG_SETMASK, &none, nullptr);
}

[[noreturn, gnu::noinline]] void Become(Launch& launch) {
  const ProcessConfig& config = launch.program.config;
  launch.ward.Set(ProcessTree::Begin());
  if (!InstallDescriptors(launch.fds)) GiveUp(launch.fds[STDERR_FILENO], "set up descriptors");
  if (!SetLimits(config)) GiveUp(STDERR_FILENO, "set limits");
  const char* folder = config.working_dir.c_str();
  if (chdir(folder) != 0) GiveUp(STDERR_FILENO, "enter ", folder);
  ResetSignals();
  const char* path = launch.program.path.c_str();
  execve(path, launch.argv.data(), launch.envp.data());
  GiveUp(STDERR_FILENO, "run ", path);
}

// A frame of its own, with nothing in it for the child to spoil.
[[gnu::noinline]] pid_t Vfork(Launch& launch) {
  // NOLINTNEXTLINE(bugprone-unsafe-functions): posix_spawn can set neither limits nor the ward.
  const pid_t pid = vfork();
  if (pid == 0) Become(launch);
  return pid;
}

}  // namespace

pid_t SpawnProcess(const Program& program, std::span<const std::string> argv,
                   std::span<const std::string> variables, std::span<const int> fds,
                   const Ward& ward) {
  Launch launch{program,
                ward,
                CStrings(argv),
                CStrings(program.environment, variables),
                {fds.begin(), fds.end()}};
  const BlockedSignals blocked;
  const pid_t pid = Vfork(launch);
  if (pid < 0) ThrowErrno("cannot start " + program.name);
  return pid;
}

}  // namespace cleave
