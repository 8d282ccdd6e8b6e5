#include "tests/bench/harness/program.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <sstream>
#include <system_error>
#include <utility>

#include <fmt/core.h>

#include "tests/bench/harness/row.h"
#include "util/file.h"

namespace cleave::bench {

namespace fs = std::filesystem;

fs::path BinDir() { return fs::read_symlink("/proc/self/exe").parent_path(); }

fs::path SourceDir() { return CLEAVE_SOURCE_DIR; }

std::string RequireProgram(std::string_view program, std::string_view package) {
  const char* const path = std::getenv("PATH");
  // Debian keeps servers in /usr/sbin, which is not on an ordinary user's path.
  std::istringstream folders(fmt::format("{}:/usr/sbin", path == nullptr ? "/usr/bin" : path));
  for (std::string folder; std::getline(folders, folder, ':');) {
    const fs::path candidate = fs::path(folder) / program;
    if (access(candidate.c_str(), X_OK) == 0) return candidate;
  }
  throw MissingPeer(fmt::format("{} is missing: install {}", program, package));
}

std::string RunProgram(const Command& command, const fs::path& input) {
  Program program(command, input);
  program.Wait();
  return program.output();
}

TempDir::TempDir() {
  std::string name = fs::temp_directory_path() / "cleave-bench-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) ThrowErrno("creating " + name);
  path_ = name;
}

TempDir::~TempDir() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

Program::Program(const Command& command, const fs::path& input) : name_(command.front()) {
  std::vector<char*> arguments;
  for (const std::string& word : command) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);

  const Fd streams[] = {OpenFile(input, O_RDONLY),
                        OpenFile(folder_.path() / "output", O_WRONLY | O_CREAT),
                        OpenFile(folder_.path() / "errors", O_WRONLY | O_CREAT)};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int fd = 0; fd < 3; ++fd) posix_spawn_file_actions_adddup2(&actions, streams[fd].get(), fd);
  const int error = posix_spawnp(&pid_, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::system_error(error, std::generic_category(), "starting " + name_);
}

Program::~Program() {
  if (pid_ == 0) return;
  kill(pid_, SIGTERM);
  waitpid(pid_, nullptr, 0);
}

std::string Program::output() const { return ReadFile(folder_.path() / "output"); }

std::string Program::errors() const { return ReadFile(folder_.path() / "errors"); }

void Program::Wait() {
  int status = 0;
  if (waitpid(std::exchange(pid_, 0), &status, 0) < 0) ThrowErrno("waiting for " + name_);
  if (status != 0) throw std::runtime_error(fmt::format("{} failed: {}", name_, errors()));
}

}  // namespace cleave::bench
