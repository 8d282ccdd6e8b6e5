// Where the outputs of a split command's chunks wait for their turn.
#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "server/kinds/process/pipes.h"

namespace cleave {

// A new folder inside `parent`, removed with what it holds.
class ScratchFolder {
 public:
  explicit ScratchFolder(const std::filesystem::path& parent);
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

void SaveChunkOutput(const Fd& file, std::string_view bytes);

// Each chunk belongs to one thread. The earliest unfinished chunk has the turn and writes straight
// to the sink, so the sink sees one thread at a time; the others write to files.
class ChunkOutputs {
 public:
  // With no sink, every output stays in its file.
  ChunkOutputs(const ScratchFolder& folder, size_t count, uint64_t limit,
               std::optional<ByteSink> sink);

  // Throws when all the outputs together pass the limit.
  void Append(size_t chunk, std::string_view bytes);
  void Finish(size_t chunk);

  // Their paths in order, once all have finished with no sink.
  std::vector<std::string> Files() const;

 private:
  struct Chunk {
    std::filesystem::path path;
    Fd file;
    bool on_disk = false;
    // Guarded by mutex_.
    bool finished = false;
  };

  static void Create(Chunk& chunk);
  void MoveToSink(Chunk& chunk);

  const uint64_t limit_;
  const std::optional<ByteSink> sink_;
  std::vector<Chunk> chunks_;
  std::atomic<uint64_t> total_ = 0;

  std::mutex mutex_;
  // Changed under mutex_. A chunk that reads its own number here also sees all earlier writes.
  std::atomic<size_t> turn_ = 0;
};

}  // namespace cleave
