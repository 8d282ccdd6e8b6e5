#include "client/library/upload.h"

#include <fcntl.h>

#include <algorithm>
#include <filesystem>
#include <tuple>
#include <utility>

#include "cleave/client/error.h"
#include "client/library/messages.h"
#include "util/file.h"

namespace cleave::client {
namespace {

bool FillChunk(const Input& input, uint64_t offset, std::string& chunk) {
  const size_t wanted = std::min<uint64_t>(kMessageBytes, input.size.value_or(UINT64_MAX) - offset);
  size_t filled = 0;
  while (filled < wanted) {
    // Growing by steps spares a small input of unknown size the page faults of a whole chunk.
    if (chunk.size() == filled) chunk.resize(input.size || filled > 0 ? wanted : 4096);
    const size_t count = input.read(
        offset + filled, std::span(chunk).first(std::min(wanted, chunk.size())).subspan(filled));
    if (count == 0) break;
    filled += count;
  }
  chunk.resize(filled);
  if (!input.size) return filled == wanted;
  if (filled < wanted) throw InvalidRequest("the input became shorter while it was being sent");
  return offset + filled < *input.size;
}

class ItemPacker {
 public:
  explicit ItemPacker(Items items) : items_(std::move(items)) {}

  bool operator()(uint64_t /*offset*/, v1::UploadJobRequest& message) {
    // What an item costs beyond its bytes, so that a message of empty ones is bounded too.
    constexpr size_t kItemOverhead = 16;
    message.clear_chunk();
    for (size_t bytes = 0; bytes < kMessageBytes;) {
      if (!rest_) rest_ = items_();
      if (!rest_) return false;
      if (rest_->size() > kMessageBytes) {
        // A message's chunk comes before its items, so it cannot follow any.
        if (bytes > 0) break;
        message.set_chunk(rest_->data(), kMessageBytes);
        rest_->remove_prefix(kMessageBytes);
        break;
      }
      message.add_items(rest_->data(), rest_->size());
      bytes += rest_->size() + kItemOverhead;
      rest_.reset();
    }
    return true;
  }

 private:
  Items items_;
  // What is left to send of the current item.
  std::optional<std::string_view> rest_;
};

}  // namespace

Upload::Upload(v1::UploadJobRequest first, Input input)
    : first_(std::move(first)), rereadable_(input.size.has_value()) {
  fill_ = [input = std::move(input)](uint64_t offset, v1::UploadJobRequest& message) {
    if (offset == 0) message.set_input_size(input.size.value_or(0));
    return FillChunk(input, offset, *message.mutable_chunk());
  };
}

Upload::Upload(v1::UploadJobRequest first, Items items)
    : first_(std::move(first)), fill_(ItemPacker(std::move(items))) {}

const v1::UploadJobRequest& Upload::Next() {
  if (given_ == made_) Make();
  if (++given_ == made_) return latest_;
  wire_.resize(kept_sizes_[given_ - 1]);
  if (std::fread(wire_.data(), 1, wire_.size(), kept_.get()) != wire_.size() ||
      !replayed_.ParseFromString(wire_)) {
    ThrowErrno("cannot read back the input from its temporary file");
  }
  return replayed_;
}

void Upload::Make() {
  if (made_ == 0) {
    latest_ = first_;
  } else {
    if (!rereadable_ && !first_.spec().ephemeral()) Keep();
    // The chunk keeps its size, so that it is not zeroed again before it is filled.
    std::string chunk = std::move(*latest_.mutable_chunk());
    latest_.Clear();
    latest_.set_chunk(std::move(chunk));
  }
  exhausted_ = !fill_(offset_, latest_);
  offset_ += latest_.chunk().size();
  ++made_;
}

// A failure here costs only the ability to ride out a restart, so the upload goes on.
void Upload::Keep() {
  if (made_ == 1) {
    std::error_code ignored;
    const std::filesystem::path folder = std::filesystem::temp_directory_path(ignored);
    kept_.reset(fdopen(open(folder.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600), "w+"));
  }
  if (!kept_) return;
  std::ignore = latest_.SerializeToString(&wire_);
  std::fseek(kept_.get(), 0, SEEK_END);
  std::fwrite(wire_.data(), 1, wire_.size(), kept_.get());
  kept_sizes_.push_back(wire_.size());
  if (std::fflush(kept_.get()) != 0 || std::ferror(kept_.get()) != 0) kept_.reset();
}

void Upload::Rewind() {
  given_ = 0;
  if (rereadable_) {
    offset_ = made_ = 0;
    exhausted_ = false;
  } else if (kept_) {
    std::fseek(kept_.get(), 0, SEEK_SET);
  } else if (made_ > 1) {
    throw Unavailable(
        "lost the server during the upload, and $TMPDIR had no room for a copy to send again");
  }
}

}  // namespace cleave::client
