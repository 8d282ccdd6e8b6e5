// Other programs that rows run: peers, their servers, and Cleave's own.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace cleave::bench {

using Command = std::vector<std::string>;

// Where cleaved and cleave are, and the top of the checkout that they were built from.
std::filesystem::path BinDir();
std::filesystem::path SourceDir();

// The path of `program`. Throws MissingPeer, naming the Debian `package`, if it is not installed.
std::string RequireProgram(std::string_view program, std::string_view package);

// Runs `command` to its end and returns its standard output. Throws, with its standard error,
// unless it succeeds.
std::string RunProgram(const Command& command, const std::filesystem::path& input = "/dev/null");

// A new folder, removed with all that it holds. Its path is short enough for a unix socket's.
class TempDir {
 public:
  TempDir();
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;
  ~TempDir();

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

// A running program, whose output goes to files. If need be, it is sent SIGTERM and waited for when
// this is destroyed.
class Program {
 public:
  explicit Program(const Command& command, const std::filesystem::path& input = "/dev/null");
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  ~Program();

  pid_t pid() const { return pid_; }
  // What it has written so far.
  std::string output() const;
  std::string errors() const;

  // Waits for its end. Throws, with its standard error, unless it succeeded.
  void Wait();

 private:
  std::string name_;
  TempDir folder_;
  pid_t pid_ = 0;
};

}  // namespace cleave::bench
