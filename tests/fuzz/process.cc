#include <algorithm>
#include <array>
#include <stdexcept>
#include <string>

#include "server/kinds/process/arguments.h"
#include "server/kinds/process/protocol.h"
#include "server/kinds/process/script.h"
#include "tests/fuzz/fuzz.h"

namespace cleave::fuzz {
namespace {

constexpr ReplyLimits kReplyLimits{.bytes = 200, .fields = 8};

struct Replies {
  bool operator==(const Replies&) const = default;

  // Each as EncodeMessage writes it.
  std::string encoded;
  bool refused = false;
};

Replies ReadReplies(std::string_view bytes, size_t step) {
  constexpr std::array<std::string_view, 4> kVerbs = {"result", "error", "invalid", "split"};
  Replies replies;
  ReplyReader reader;
  replies.refused = !Accepted<ProtocolError>([&] {
    for (size_t at = 0; at < bytes.size(); at += step) {
      reader.Append(bytes.substr(at, step));
      while (const WorkerReply* reply = reader.Next(kReplyLimits)) {
        size_t size = 0;
        for (const std::string_view field : reply->fields) size += field.size();
        Require(size <= kReplyLimits.bytes && reply->fields.size() <= kReplyLimits.fields);
        Require(reply->verb == WorkerReply::Verb::kSplit || reply->fields.size() == 1);
        EncodeMessage(kVerbs[static_cast<size_t>(reply->verb)], reply->fields, replies.encoded);
      }
    }
    return true;
  });
  return replies;
}

}  // namespace

// The first line is a client's value, and the others are the arguments. Whatever the value, it
// stays inside its own arguments, and never becomes the program, a script or an option.
void CommandTemplate(std::string_view input) {
  const std::vector<std::string_view> lines = Pieces(input, '\n');
  const std::vector<std::string> argv(lines.begin() + 1, lines.end());
  ProcessConfig config;
  config.params["p"] = "-default";
  const auto arguments = Accepted<std::invalid_argument>([&] { return Arguments(argv, config); });
  if (!arguments) return;

  const auto fill = [&](std::string_view value) {
    Params params;
    for (const std::string& name : arguments->names()) params[name] = value;
    return arguments->Fill(params, value, std::array<std::string, 1>{"part"});
  };
  const std::vector<std::string> harmless = fill("x");
  const auto filled = Accepted<BadInput>([&] { return fill(lines[0]); });
  if (!filled) return;
  Require(filled->size() == argv.size() && filled->front() == harmless.front());
  for (const auto code : {FindShellScript(argv), FindInlineCode(argv)}) {
    Require(!code || (*filled)[*code] == harmless[*code]);
  }
  for (size_t i = 0; i < argv.size() && argv[i] != "--"; ++i) {
    Require(!(*filled)[i].starts_with('-') || harmless[i].starts_with('-'));
  }
  for (size_t i = 0; i < argv.size(); ++i) {
    Require(argv[i].find('{') != std::string::npos || (*filled)[i] == argv[i]);
    Require(std::ranges::count((*filled)[i], '\0') == std::ranges::count(argv[i], '\0'));
  }
}

// The replies are within the limits, survive being written again, and are the same however the pipe
// cuts them.
void WorkerFrames(std::string_view input) {
  const Replies whole = ReadReplies(input, input.size());
  Require(ReadReplies(whole.encoded, 3) == Replies{whole.encoded});
  for (const size_t step : {1, 7}) Require(ReadReplies(input, step) == whole);
}

}  // namespace cleave::fuzz
