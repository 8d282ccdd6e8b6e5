// What the targets share. Each takes any bytes, and aborts if a property of its parser fails.
#pragma once

#include <optional>
#include <source_location>
#include <string_view>
#include <type_traits>
#include <vector>

#include "util/text.h"

namespace cleave::fuzz {

void Require(bool holds, std::source_location place = std::source_location::current());

// The pieces between the separators; always at least one.
std::vector<std::string_view> Pieces(std::string_view text, char separator);

// What `parse` returns, or nothing if it throws an Error, whose message must be fit for a terminal.
// Any other exception is a finding.
template <typename Error, typename Parse>
std::optional<std::invoke_result_t<Parse>> Accepted(Parse parse) {
  try {
    return parse();
  } catch (const Error& error) {
    const std::string_view message = error.what();
    Require(!message.empty() && Printable(message) == message);
    return std::nullopt;
  }
}

void ConfigFile(std::string_view input);
void ConfigValue(std::string_view input);
void CommandTemplate(std::string_view input);
void WorkerFrames(std::string_view input);
void Numbers(std::string_view input);
void CursorToken(std::string_view input);
void StoredRecord(std::string_view input);
void WireFields(std::string_view input);

}  // namespace cleave::fuzz
