#include "server/kinds/process/process_tree.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <chrono>
#include <csignal>
#include <cstring>
#include <map>
#include <memory>
#include <optional>
#include <random>
#include <sstream>
#include <thread>
#include <utility>

#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include "util/file.h"

namespace cleave {
namespace {

// A mark is a serial number and then the leader's pid. It is kept as the limit on file locks: Linux
// does not enforce that limit, and unlike a variable it survives `env -i` and programs that rewrite
// their title. The numbers start at random, to differ from those of other daemons.
constexpr int kPidBits = 22;
std::atomic<uint64_t> next_tree{uint64_t{std::random_device()()} << 8};

struct Kinship {
  pid_t parent = 0;
  pid_t group = 0;
  pid_t session = 0;
  rlimit mark{};
};

// Nothing for a process that has ended.
std::optional<Kinship> ReadKinship(pid_t pid) {
  const Fd file(open(fmt::format("/proc/{}/stat", pid).c_str(), O_RDONLY | O_CLOEXEC));
  std::array<char, 160> text{};
  if (!file || read(file.get(), text.data(), text.size() - 1) <= 0) return std::nullopt;
  // The name before these fields may itself hold brackets.
  const char* name_end = std::strrchr(text.data(), ')');
  if (name_end == nullptr) return std::nullopt;
  char state = 0;
  Kinship kinship;
  std::istringstream(name_end + 1) >> state >> kinship.parent >> kinship.group >> kinship.session;
  // The sessions differ if this /proc belongs to another PID namespace.
  if (state == 'Z' || state == 'X' || getsid(pid) != kinship.session) return std::nullopt;
  prlimit(pid, RLIMIT_LOCKS, nullptr, &kinship.mark);
  return kinship;
}

std::map<pid_t, Kinship> RunningProcesses() {
  std::map<pid_t, Kinship> processes;
  const std::unique_ptr<DIR, int (*)(DIR*)> proc(opendir("/proc"), closedir);
  while (const dirent* entry = proc ? readdir(proc.get()) : nullptr) {
    pid_t pid = 0;
    if (!absl::SimpleAtoi(entry->d_name, &pid)) continue;
    if (const auto kinship = ReadKinship(pid)) processes.emplace(pid, *kinship);
  }
  return processes;
}

}  // namespace

ProcessTree::Mark ProcessTree::Begin() {
  setsid();
  const Mark mark = next_tree++ << kPidBits | static_cast<Mark>(getpid());
  const rlimit limit{mark, RLIM_INFINITY};
  setrlimit(RLIMIT_LOCKS, &limit);
  return mark;
}

ProcessTree::ProcessTree(std::set<Mark> marks) : marks_(std::move(marks)) {
  marks_.erase(kUnmarked);
  for (const Mark mark : marks_) sessions_.insert(static_cast<pid_t>(mark % (1 << kPidBits)));
}

bool ProcessTree::Signal(int signal) {
  const std::map<pid_t, Kinship> processes = RunningProcesses();
  for (bool grew = true; grew;) {
    grew = false;
    for (const auto& [pid, kinship] : processes) {
      const auto parent = processes.find(kinship.parent);
      if (marks_.contains(kinship.mark.rlim_cur) ||
          (parent != processes.end() && sessions_.contains(parent->second.session))) {
        grew |= sessions_.insert(kinship.session).second;
      }
    }
  }

  // Whole groups, because the kernel lets no fork slip past a signal to a group.
  std::set<pid_t> groups = sessions_;
  std::set<pid_t> occupied;
  for (const auto& [pid, kinship] : processes) {
    if (!sessions_.contains(kinship.session)) continue;
    groups.insert(kinship.group);
    occupied.insert(kinship.session);
  }
  for (const pid_t group : groups) killpg(group, signal);
  // An empty session's number may be given to a stranger.
  sessions_ = std::move(occupied);
  return !sessions_.empty();
}

void ProcessTree::Kill() {
  using std::chrono::milliseconds;
  for (milliseconds pause(1); Signal(SIGKILL) && pause < milliseconds(500); pause *= 2) {
    std::this_thread::sleep_for(pause);
  }
}

}  // namespace cleave
