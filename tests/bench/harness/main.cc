// cleave-bench: runs rows and prints what they measured.

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <fmt/core.h>

#include "tests/bench/harness/row.h"
#include "util/text.h"

namespace cleave::bench {
namespace {

std::string Target(const Row& row) {
  if (row.at_most) return fmt::format("<= {}", *row.at_most);
  return row.at_least ? fmt::format(">= {}", *row.at_least) : "";
}

bool Met(const Row& row, double ratio) {
  return ratio <= row.at_most.value_or(ratio) && ratio >= row.at_least.value_or(ratio);
}

std::string Figure(double value) {
  return std::abs(value) >= 1000 ? fmt::format("{:.0f}", value) : fmt::format("{:.4g}", value);
}

std::string JsonNumber(double value) { return std::isfinite(value) ? Figure(value) : "null"; }

std::string JsonString(std::string_view text) {
  std::string json = "\"";
  for (const char c : Printable(text)) {
    if (c == '"' || c == '\\') json += '\\';
    json += c;
  }
  return json + '"';
}

// A row that could not be measured has a ratio of NaN, and a note that says why.
void PrintJson(const Row& row, const Result& result) {
  fmt::print(R"({{"row": {}, "ratio": {}, "of": {})", JsonString(row.name),
             JsonNumber(result.ratio), JsonString(row.ratio));
  if (!Target(row).empty()) {
    fmt::print(R"(, "target": "{}", "met": {})", Target(row), Met(row, result.ratio));
  }
  for (const auto& [name, value] : result.figures) {
    fmt::print(", {}: {}", JsonString(name), JsonNumber(value));
  }
  std::string notes;
  for (const std::string& note : result.notes) {
    notes += (notes.empty() ? "" : ", ") + JsonString(note);
  }
  fmt::print(", \"notes\": [{}]}}\n", notes);
}

constexpr std::string_view kTableLine = "{:<12} {:>8}  {:<8} {:<6} {}\n";

void PrintText(const Row& row, const Result& result) {
  const bool measured = !std::isnan(result.ratio);
  const std::string_view verdict = Met(row, result.ratio) ? "met" : "missed";
  fmt::print(kTableLine, row.name, measured ? Figure(result.ratio) : "-", Target(row),
             measured && !Target(row).empty() ? verdict : "", row.ratio);
  for (const auto& [name, value] : result.figures) {
    fmt::print("{:>21}  {}\n", Figure(value), name);
  }
  for (const std::string& note : result.notes) fmt::print("{:23}{}\n", "", Printable(note));
}

// False if the row failed. A missed target or a missing peer is reported, but is no failure.
bool RunRow(const Row& row, bool json) {
  Result result{.ratio = NAN};
  bool ok = true;
  try {
    result = row.run();
  } catch (const MissingPeer& missing) {
    result.notes = {missing.what()};
  } catch (const std::exception& error) {
    result.notes = {fmt::format("failed: {}", error.what())};
    ok = false;
  }
  (json ? PrintJson : PrintText)(row, result);
  std::fflush(stdout);
  return ok;
}

int Main(std::span<char*> arguments) {
  std::vector<std::string_view> names;
  for (const Row& row : Rows()) names.emplace_back(row.name);
  bool json = false;
  std::vector<Row> chosen;
  for (const std::string_view argument : arguments) {
    if (argument == "--json") {
      json = true;
    } else if (argument == "--help" || argument == "-h") {
      fmt::print("Usage: cleave-bench [--json] [ROW]...\nRuns the rows named, or all:\n");
      for (const Row& row : Rows()) fmt::print("  {:<12} {}\n", row.name, row.ratio);
      return 0;
    } else if (const auto index = FindChoice(argument, names)) {
      chosen.push_back(Rows()[*index]);
    } else {
      fmt::print(stderr, "cleave-bench: {}\n", UnknownChoice("row", argument, names));
      return 2;
    }
  }
  if (!json) fmt::print(kTableLine, "ROW", "RATIO", "TARGET", "", "OF");
  bool ok = true;
  for (const Row& row : chosen.empty() ? Rows() : chosen) ok &= RunRow(row, json);
  return ok ? 0 : 1;
}

}  // namespace
}  // namespace cleave::bench

int main(int argc, char** argv) { return cleave::bench::Main({argv + 1, argv + argc}); }
