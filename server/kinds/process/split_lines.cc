#include "server/kinds/process/split_lines.h"

#include <fcntl.h>

#include <algorithm>
#include <string>
#include <vector>

#include "server/kinds/process/chunk_outputs.h"
#include "server/kinds/process/sibling_tasks.h"

namespace cleave {
namespace {

// Several for each thread even out slow chunks. A merge gets slower with each, so it has fewer.
constexpr size_t kChunksPerThread = 4;
constexpr size_t kMergedChunksPerThread = 2;
// Small, because a short list may still be slow work.
constexpr size_t kSmallestChunk = size_t{4} << 10;
// A program such as sort holds its whole chunk in memory.
constexpr size_t kLargestChunk = size_t{32} << 20;

// An empty input is one empty chunk, as the program would see it without splitting.
std::vector<std::string_view> CutAtLineEnds(std::string_view input, size_t wanted) {
  const size_t size = std::clamp(input.size() / wanted, kSmallestChunk, kLargestChunk);
  std::vector<std::string_view> chunks;
  do {
    const size_t newline = input.find('\n', size);
    chunks.push_back(newline == std::string_view::npos ? input : input.substr(0, newline + 1));
    input.remove_prefix(chunks.back().size());
  } while (!input.empty());
  return chunks;
}

void RunChunks(Work& work, const Command& command, std::span<const std::string_view> chunks,
               ChunkOutputs& outputs) {
  const std::vector<std::string> argv = command.arguments().Fill(work.params(), {});
  SiblingTasks tasks(work);
  tasks.Spread(chunks, [&](size_t i, std::optional<std::string_view> from_elsewhere) {
    const auto append = [&](std::string_view bytes) { outputs.Append(i, bytes); };
    if (from_elsewhere) {
      append(*from_elsewhere);
    } else {
      command.Run(work,
                  {.argv = argv, .input = chunks[i], .output = append, .stop = tasks.stop_token()});
    }
    outputs.Finish(i);
  });
}

}  // namespace

void RunSplitByLines(Work& work, const Command& command, const Command* merge) {
  const size_t per_thread = merge != nullptr ? kMergedChunksPerThread : kChunksPerThread;
  const auto chunks = CutAtLineEnds(work.input(), per_thread * work.parallelism() * work.nodes());
  const auto write = [&](std::string_view bytes) { work.Write(bytes); };
  const auto run_merge = [&](std::span<const std::string> parts, int input_file) {
    merge->Run(work, {.argv = merge->arguments().Fill(work.params(), {}, parts),
                      .input_file = input_file,
                      .output = write,
                      .stop = work.stop_token()});
  };

  ScratchFolder folder(work.scratch_dir());
  if (merge == nullptr) {
    ChunkOutputs outputs(folder, chunks.size(), work.output_limit(), write);
    RunChunks(work, command, chunks, outputs);
  } else if (merge->arguments().names().contains(Arguments::kParts)) {
    ChunkOutputs outputs(folder, chunks.size(), work.output_limit(), std::nullopt);
    RunChunks(work, command, chunks, outputs);
    run_merge(outputs.Files(), DevNull());
  } else {
    const std::filesystem::path path = folder.path() / "joined";
    const Fd joined = OpenFile(path, O_WRONLY | O_CREAT);
    const auto save = [&](std::string_view bytes) { SaveChunkOutput(joined, bytes); };
    ChunkOutputs outputs(folder, chunks.size(), work.output_limit(), save);
    RunChunks(work, command, chunks, outputs);
    run_merge({}, OpenFile(path, O_RDONLY).get());
  }
}

}  // namespace cleave
