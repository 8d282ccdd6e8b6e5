// Cuts one job's input or items into the messages of UploadJob, and can start again from the first.
#pragma once

#include <cstdint>
#include <cstdio>
#include <functional>
#include <memory>
#include <vector>

#include "cleave/client/input.h"
#include "cleave/v1/jobs.pb.h"

namespace cleave::client {

class Upload {
 public:
  // `first` has the fields that only the first message sets.
  Upload(v1::UploadJobRequest first, Input input);
  Upload(v1::UploadJobRequest first, Items items);

  // Valid until the next call. Throws what reading the input throws.
  const v1::UploadJobRequest& Next();
  // Whether Next has given the last message.
  bool done() const { return exhausted_ && given_ == made_; }
  // Throws Unavailable if input that can be read only once could not be kept.
  void Rewind();

 private:
  void Make();
  void Keep();

  const v1::UploadJobRequest first_;
  // Adds what follows `offset` bytes of input to a message. False if that was the last of it.
  std::function<bool(uint64_t offset, v1::UploadJobRequest&)> fill_;
  bool rereadable_ = false;

  v1::UploadJobRequest latest_;
  uint64_t offset_ = 0;
  size_t made_ = 0;
  size_t given_ = 0;
  bool exhausted_ = false;

  // A durable job's messages before `latest_`, if its input cannot be read again. They are all
  // there unless the temporary file could not be written.
  std::unique_ptr<FILE, int (*)(FILE*)> kept_{nullptr, std::fclose};
  std::vector<size_t> kept_sizes_;
  v1::UploadJobRequest replayed_;
  std::string wire_;
};

}  // namespace cleave::client
