#include "server/kinds/process/command_kind.h"

#include <optional>
#include <stdexcept>

#include <fmt/format.h>

#include "server/kinds/process/command.h"
#include "server/kinds/process/split_lines.h"
#include "util/text.h"

namespace cleave {
namespace {

class CommandKind final : public Kind {
 public:
  explicit CommandKind(const CommandConfig& config)
      : command_(config.process, config.process.argv, config.ok_exit),
        split_(config.split_lines),
        input_is_argument_(command_.arguments().names().contains(Arguments::kInput)) {
    Arguments::Names names = command_.arguments().names();
    if (names.contains(Arguments::kParts)) {
      throw std::invalid_argument("{parts} belongs in merge, not in command");
    }
    if (!config.merge.empty()) {
      if (!split_) throw std::invalid_argument("merge needs split: lines");
      // Not ok_exit: that 1 means "no match" for the command says nothing about the merge.
      merge_.emplace(config.process, config.merge, std::vector{0});
      names.insert(merge_->arguments().names().begin(), merge_->arguments().names().end());
    }
    if (split_ && names.contains(Arguments::kInput)) {
      throw std::invalid_argument("with split: lines the input goes to standard input; remove {}");
    }
    info_.description = "Runs " + Printable(config.process.argv[0]);
    DescribeParams(config.process, names);
  }

  KindInfo Describe() const override { return info_; }

  void Check(const Params& params) const override {
    constexpr std::string_view kAnyInput = "input";
    command_.arguments().Fill(params, kAnyInput);
    if (merge_) merge_->arguments().Fill(params, kAnyInput);
  }

  void Run(Work& work) override {
    if (split_) {
      RunSplitByLines(work, command_, merge_ ? &*merge_ : nullptr);
    } else {
      RunPiece(work);
    }
  }

  void RunPiece(Work& work) override {
    command_.Run(work, {.argv = command_.arguments().Fill(work.params(), work.input()),
                        .input = input_is_argument_ ? std::string_view() : work.input(),
                        .output = [&](std::string_view bytes) { work.Write(bytes); },
                        .stop = work.stop_token()});
  }

 private:
  void DescribeParams(const ProcessConfig& config, const Arguments::Names& names) {
    for (const auto& [name, default_value] : config.params) {
      if (names.contains(name) && name != Arguments::kParts) continue;
      throw std::invalid_argument(
          fmt::format("params has {}, but no argument holds {{{}}}", Quote(name), Printable(name)));
    }
    for (const std::string& name : names) {
      if (name == Arguments::kInput || name == Arguments::kParts) continue;
      const auto declared = config.params.find(name);
      info_.params.push_back(
          {.name = name,
           .default_value = declared == config.params.end() ? std::nullopt : declared->second});
    }
  }

  const Command command_;
  const bool split_;
  const bool input_is_argument_;
  std::optional<Command> merge_;
  KindInfo info_;
};

}  // namespace

std::shared_ptr<Kind> MakeCommandKind(const CommandConfig& config) {
  return std::make_shared<CommandKind>(config);
}

}  // namespace cleave
