#include "server/kinds/process/program.h"

#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <stdexcept>
#include <utility>

#include <absl/strings/match.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include "server/kinds/process/script.h"
#include "util/text.h"

namespace cleave {
namespace {

namespace fs = std::filesystem;

constexpr const char* kStandardPath =
    "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

template <typename... Args>
[[noreturn]] void Unusable(fmt::format_string<Args...> format, Args&&... args) {
  throw std::invalid_argument(fmt::format(format, std::forward<Args>(args)...));
}

bool IsExecutable(const fs::path& path) {
  std::error_code missing;
  return fs::is_regular_file(path, missing) && access(path.c_str(), X_OK) == 0;
}

fs::path Locate(const std::string& name, const ProcessConfig& config) {
  if (absl::StrContains(name, '/')) {
    fs::path path = config.working_dir / name;
    if (IsExecutable(path)) return path;
    Unusable("the program {} {}", Printable(path.lexically_normal().string()),
             fs::exists(path) ? "is not an executable file (chmod +x?)" : "does not exist");
  }
  const std::string& search = config.env.at("PATH");
  for (const absl::string_view folder : absl::StrSplit(search, ':')) {
    fs::path path = config.working_dir / std::string(folder) / name;
    if (IsExecutable(path)) return path;
  }
  std::string advice = "give its path, or set PATH under env";
  if (absl::StrContains(name, ' ')) advice = "no shell reads this, so list each argument by itself";
  if (IsExecutable(config.working_dir / name)) advice = "write ./" + Printable(name);
  Unusable("the program {} is not in {}; {}", Quote(name), Printable(search), advice);
}

// The kernel's own complaints about these name the wrong file or none.
void CheckFirstLine(const fs::path& path) {
  std::string start(256, '\0');
  std::ifstream(path).read(start.data(), std::ssize(start));
  const std::string_view line = std::string_view(start).substr(0, start.find('\n'));
  const std::string_view text = SkipByteOrderMark(line);
  if (!text.starts_with("#!")) return;
  const std::string script = Printable(path.lexically_normal().string());
  if (text != line) Unusable("{} starts with a byte-order mark; save it without one", script);
  if (line.ends_with('\r')) Unusable("{} has CRLF line ends; save it with LF", script);
}

}  // namespace

Program::Program(ProcessConfig process, std::span<const std::string> argv)
    : config(std::move(process)) {
  for (const std::string& argument : argv) {
    if (absl::StrContains(argument, '\0')) Unusable("the argument {} holds NUL", Quote(argument));
  }
  if (!fs::is_directory(config.working_dir)) {
    Unusable("working_dir {} is not a folder", Printable(config.working_dir.string()));
  }

  config.env.try_emplace("PATH", kStandardPath);
  for (const auto& [variable, value] : config.env) {
    environment.push_back(fmt::format("{}={}", variable, value));
    if (variable.empty() || absl::StrContains(variable, '=') ||
        absl::StrContains(environment.back(), '\0')) {
      Unusable("env: {} needs a name without \"=\", and no NUL", Quote(variable));
    }
  }

  name = Quote(argv[0]);
  path = Locate(argv[0], config);
  CheckFirstLine(path);
  if (const auto file = FindScriptFile(argv); file && !fs::exists(config.working_dir / *file)) {
    Unusable("the script {} does not exist", Printable((config.working_dir / *file).string()));
  }
}

}  // namespace cleave
