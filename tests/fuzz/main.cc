// cleave-fuzz --TARGET [libFuzzer's options]
#include <cstdint>
#include <cstdlib>
#include <map>

#include <fmt/format.h>

#include "tests/fuzz/fuzz.h"

namespace cleave::fuzz {
namespace {

using Target = void (*)(std::string_view);

Target chosen = nullptr;

Target FindTarget(std::string_view option) {
  const std::map<std::string_view, Target> targets = {
      {"--config_file", ConfigFile},
      {"--config_value", ConfigValue},
      {"--command_template", CommandTemplate},
      {"--worker_frames", WorkerFrames},
      {"--numbers", Numbers},
      {"--cursor_token", CursorToken},
      {"--stored_record", StoredRecord},
      {"--wire_fields", WireFields},
  };
  if (const auto found = targets.find(option); found != targets.end()) return found->second;
  fmt::print(stderr, "the first argument must be one of these:\n");
  for (const auto& [name, target] : targets) fmt::print(stderr, "  {}\n", name);
  std::exit(2);
}

}  // namespace

void Require(bool holds, std::source_location place) {
  if (holds) return;
  fmt::print(stderr, "{}:{}: the property does not hold\n", place.file_name(), place.line());
  std::abort();
}

std::vector<std::string_view> Pieces(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  for (size_t end; (end = text.find(separator)) != text.npos; text.remove_prefix(end + 1)) {
    pieces.push_back(text.substr(0, end));
  }
  pieces.push_back(text);
  return pieces;
}

}  // namespace cleave::fuzz

// libFuzzer ignores arguments that start with two dashes.
extern "C" int LLVMFuzzerInitialize(int* argc, char*** argv) {
  cleave::fuzz::chosen = cleave::fuzz::FindTarget(*argc > 1 ? (*argv)[1] : "");
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  cleave::fuzz::chosen({reinterpret_cast<const char*>(data), size});
  return 0;
}
