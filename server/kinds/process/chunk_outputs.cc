#include "server/kinds/process/chunk_outputs.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>
#include <stdexcept>
#include <utility>

#include <fmt/format.h>

#include "util/units.h"

namespace cleave {

ScratchFolder::ScratchFolder(const std::filesystem::path& parent) {
  // Absolute, because the merge command has a working folder of its own.
  std::string name = std::filesystem::absolute(parent) / "split-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) ThrowErrno("cannot make a folder in " + parent.string());
  path_ = name;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

void SaveChunkOutput(const Fd& file, std::string_view bytes) {
  WriteAll(file.get(), bytes, "cannot save a chunk's output in the data folder");
}

ChunkOutputs::ChunkOutputs(const ScratchFolder& folder, size_t count, uint64_t limit,
                           std::optional<ByteSink> sink)
    : limit_(limit), sink_(sink), chunks_(count) {
  for (size_t i = 0; i < count; ++i) chunks_[i].path = folder.path() / fmt::format("{:06}", i);
}

void ChunkOutputs::Append(size_t chunk, std::string_view bytes) {
  if (total_.fetch_add(bytes.size()) + bytes.size() > limit_) {
    throw std::runtime_error(
        fmt::format("the chunks' outputs pass the output limit of {}", FormatSize(limit_)));
  }
  Chunk& own = chunks_[chunk];
  if (sink_ && turn_ == chunk) {
    MoveToSink(own);
    (*sink_)(bytes);
  } else {
    Create(own);
    SaveChunkOutput(own.file, bytes);
  }
}

void ChunkOutputs::Finish(size_t chunk) {
  if (!sink_) Create(chunks_[chunk]);
  chunks_[chunk].file = {};
  if (!sink_) return;

  std::unique_lock lock(mutex_);
  chunks_[chunk].finished = true;
  if (turn_ != chunk) return;
  // This thread takes the turn of each chunk that finished early.
  for (; turn_ < chunks_.size() && chunks_[turn_].finished; ++turn_) {
    lock.unlock();
    MoveToSink(chunks_[turn_]);
    lock.lock();
  }
}

std::vector<std::string> ChunkOutputs::Files() const {
  std::vector<std::string> paths;
  paths.reserve(chunks_.size());
  for (const Chunk& chunk : chunks_) paths.push_back(chunk.path);
  return paths;
}

void ChunkOutputs::Create(Chunk& chunk) {
  if (!std::exchange(chunk.on_disk, true)) chunk.file = OpenFile(chunk.path, O_WRONLY | O_CREAT);
}

void ChunkOutputs::MoveToSink(Chunk& chunk) {
  if (!std::exchange(chunk.on_disk, false)) return;
  chunk.file = {};
  ReadPieces(chunk.path, *sink_);
  std::filesystem::remove(chunk.path);
}

}  // namespace cleave
