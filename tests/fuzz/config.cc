#include "server/config/config.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <string>

#include "server/config/setting.h"
#include "tests/fuzz/fuzz.h"
#include "util/units.h"

namespace cleave::fuzz {
namespace {

// A summary of the configuration, if the file is one.
std::optional<std::string> ReadAsFile(std::string_view text) {
  static const int fd = memfd_create("cleave.yaml", 0);
  Require(ftruncate(fd, 0) == 0 && pwrite(fd, text.data(), text.size(), 0) == std::ssize(text));
  const auto config = Accepted<ConfigError>([] {
    return ReadConfig("/proc/self/fd/" + std::to_string(fd),
                      DefaultConfig({{.name = "wordcount", .pool = "text"}}));
  });
  if (!config) return std::nullopt;

  std::string summary = FormatDuration(config->jobs.retention);
  for (const PoolConfig& pool : config->pools) {
    Validate(pool);
    summary += Describe(pool);
  }
  for (const KindConfig& kind : config->kinds) {
    const auto is_its = [&](const PoolConfig& pool) { return pool.executor.name == kind.pool; };
    Require(std::ranges::count_if(config->pools, is_its) == 1);
    Require(std::ranges::count(config->kinds, kind.name, &KindConfig::name) == 1);
    summary += kind.name + kind.pool;
  }
  return summary;
}

// Formatting keeps three digits.
bool IsNear(double a, double b) { return std::abs(a - b) <= 0.006 * a; }

}  // namespace

// A file is refused with a message, or gives valid pools and kinds that each have one of them. As
// Windows saves it, it gives the same.
void ConfigFile(std::string_view input) {
  const auto summary = ReadAsFile(input);
  const auto is_plain = [](char c) { return c == '\n' || (c >= ' ' && c <= '~'); };
  if (!summary || !std::ranges::all_of(input, is_plain)) return;
  std::string windows = "\xef\xbb\xbf";
  for (const char c : input) windows += c == '\n' ? "\r\n" : std::string(1, c);
  Require(ReadAsFile(windows) == summary);
}

// What a parser accepts is within its bounds, and reads back as it is shown.
void ConfigValue(std::string_view input) {
  using Invalid = std::invalid_argument;
  if (const auto count = Accepted<Invalid>([&] { return ParseCount(input, 1); })) {
    Require(std::to_string(*count) == input.substr(input.find_first_not_of('0')));
  }
  if (const auto time = Accepted<Invalid>([&] { return ParseDuration(input); })) {
    Require(time->count() >= 0 && *time <= std::chrono::years(100));
    Require(IsNear(time->count(), ParseDuration(FormatDuration(*time)).count()));
  }
  if (const auto size = Accepted<Invalid>([&] { return ParseSize(input); })) {
    Require(IsNear(*size, ParseSize(FormatSize(*size)) + 1.0) ||
            IsNear(*size, ParseSize(FormatSize(*size))));
  }
  if (const auto address = Accepted<Invalid>([&] { return ParseListenAddress(input); })) {
    Require(ParseListenAddress(FormatListenAddress(*address)) == *address);
  }
}

}  // namespace cleave::fuzz
