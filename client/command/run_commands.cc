// The commands that submit jobs and wait for them.
#include <unistd.h>

#include <algorithm>
#include <optional>
#include <string>
#include <system_error>
#include <utility>

#include <fmt/format.h>

#include "client/command/commands.h"
#include "client/command/console.h"
#include "client/command/interrupt.h"
#include "client/command/item_list.h"
#include "client/command/progress_bar.h"
#include "client/command/views.h"

namespace cleave::client {
namespace {

// Writes a job's output, or a batch's results, as they arrive.
class ResultWriter {
 public:
  explicit ResultWriter(const Arguments& arguments) : arguments_(arguments) {}

  Observer MakeObserver() {
    return {.on_output = [this](std::string_view piece) { WriteOutput(piece); },
            .on_items = [this](std::span<ItemResult> items) { WriteItems(items); },
            .unordered = arguments_.unordered};
  }

  ExitStatus Finish(const Job& job) const {
    if (arguments_.json) {
      Json json = ToJson(job);
      if (job.ok() && !job.batch) json.Add("output", output_);
      Print(json.Line());
    }
    return Conclude(job);
  }

 private:
  void WriteOutput(std::string_view piece) {
    if (!arguments_.json) return Print(piece);
    output_ += piece;
  }

  void WriteItems(std::span<ItemResult> items) {
    std::string text;
    for (ItemResult& item : items) {
      if (arguments_.json) {
        output_ += item.output;
        if (item.more) continue;
        item.output = std::exchange(output_, {});
        text += ToJson(item).Line();
      } else if (item.failure) {
        Print(std::exchange(text, {}));
        Warn(fmt::format("item {}: {}", item.index + 1, item.failure->message));
      } else {
        text += item.output;
        if (!item.output.empty()) line_ended_ = item.output.ends_with('\n');
        if (!item.more && !std::exchange(line_ended_, false)) text += '\n';
      }
    }
    Print(text);
  }

  const Arguments& arguments_;
  // JSON needs a whole output, to know whether it is text.
  std::string output_;
  // The current item's output so far ends with a newline.
  bool line_ended_ = false;
};

// Returns the job when it is accepted or, if there is to be a `wait`, final.
Job SendJob(Client& client, const Arguments& arguments, Input input, OwnJob& own, Observer observer,
            bool batch, bool wait) {
  ProgressBar bar;
  observer.on_upload = [&, size = input.size](uint64_t bytes, bool last) {
    bar.ShowUpload(bytes, size);
    if (last) own.Committing();
  };
  observer.on_job = [&](const Job& job) {
    own.Accepted(job.id);
    bar.Show(job);
  };
  const JobSpec& spec = arguments.spec;
  if (!batch) {
    return wait ? client.Run(spec, std::move(input), observer)
                : client.Submit(spec, std::move(input), observer);
  }
  Items items = ItemList(std::move(input), arguments.nul_separated);
  return wait ? client.RunBatch(spec, std::move(items), observer)
              : client.SubmitBatch(spec, std::move(items), observer);
}

ExitStatus SendAndReport(Client& client, const Arguments& arguments, bool batch, bool wait) {
  if (!wait && arguments.spec.ephemeral) {
    throw InvalidRequest(
        "an --ephemeral job ends with the command that sent it; use run, or batch without "
        "--detach");
  }
  Input input = OpenInput(arguments);
  OwnJob own(client);
  ResultWriter writer(arguments);
  try {
    const Job job = SendJob(client, arguments, std::move(input), own,
                            wait ? writer.MakeObserver() : Observer(), batch, wait);
    own.Release();
    return wait ? writer.Finish(job) : Announce(job, arguments);
  } catch (const OutputClosed&) {
    own.Release();
    // Like any other producer in a pipeline, it stops when nobody reads.
    if (wait && !own.id().empty()) client.Cancel(own.id());
    throw;
  } catch (const std::exception&) {
    if (!own.id().empty()) Warn(fmt::format("to get its output later: cleave result {}", own.id()));
    throw;
  }
}

Input OpenNamedInput(const std::string& path) {
  try {
    return Input::FromFile(path);
  } catch (const std::system_error& error) {
    if (error.code() != std::errc::no_such_file_or_directory) throw;
    throw InvalidRequest(
        fmt::format("{}; if that is the input itself, give it with -i", error.what()));
  }
}

Job FollowWithBar(Client& client, const JobId& id, Observer observer) {
  const OnInterrupt interrupt([] {});
  ProgressBar bar;
  observer.on_job = [&](const Job& job) { bar.Show(job); };
  return client.Follow(id, observer);
}

}  // namespace

Input OpenInput(const Arguments& arguments) {
  if (arguments.text) return Input::FromBytes(*arguments.text);
  if (arguments.file && arguments.file != "-") return OpenNamedInput(*arguments.file);
  if (!arguments.file && !arguments.spec.input_from.empty()) return Input::FromBytes("");
  if (isatty(STDIN_FILENO) != 0) Warn("reading the input from the terminal; end it with Ctrl-D");
  return Input::FromDescriptor(STDIN_FILENO, "standard input");
}

ExitStatus Announce(const Job& job, const Arguments& arguments) {
  Print(arguments.json ? ToJson(job).Line() : job.id + '\n');
  return job.state == State::kDiscarded ? Conclude(job) : kExitSuccess;
}

ExitStatus RunCommand(Client& client, const Arguments& arguments) {
  return SendAndReport(client, arguments, /*batch=*/false, /*wait=*/true);
}

ExitStatus SubmitCommand(Client& client, const Arguments& arguments) {
  return SendAndReport(client, arguments, /*batch=*/false, /*wait=*/false);
}

ExitStatus BatchCommand(Client& client, const Arguments& arguments) {
  return SendAndReport(client, arguments, /*batch=*/true, /*wait=*/!arguments.detach);
}

ExitStatus ResultCommand(Client& client, const Arguments& arguments) {
  ResultWriter writer(arguments);
  return writer.Finish(FollowWithBar(client, arguments.ids[0], writer.MakeObserver()));
}

ExitStatus WaitCommand(Client& client, const Arguments& arguments) {
  return ForEachJob(arguments, [&](const JobId& id) {
    const Job job = FollowWithBar(client, id, {});
    Print(StateLine(job, arguments));
    return Conclude(job);
  });
}

}  // namespace cleave::client
