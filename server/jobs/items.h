// How a batch's items and their results are packed, so that ten million cost no more than their
// bytes.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include "server/jobs/bytes.h"

namespace cleave {

// Packs a batch's input.
class ItemWriter {
 public:
  explicit ItemWriter(const std::filesystem::path& scratch_dir) : spool_(scratch_dir) {}

  void Add(std::string_view item);
  uint64_t count() const { return count_; }
  Bytes Finish() { return spool_.Finish(); }

 private:
  Spool spool_;
  uint64_t count_ = 0;
};

// Takes the next item from the front of a batch's input.
std::string_view TakeItem(std::string_view& packed);

// The results of consecutive items that all succeeded or all failed.
struct ItemRun {
  uint64_t first = 0;
  uint64_t count = 0;
  // Counts a batch's runs from 1, in the order that they were committed. The store sets it.
  uint64_t sequence = 0;
  bool failed = false;
  Bytes packed;
};

struct ItemResult {
  uint32_t attempts = 0;
  bool bad_input = false;
  // The output or, in a failed run, the error.
  std::string_view text;
};

// The bytes of a run that holds only `result`.
Bytes PackResult(const ItemResult& result, const std::filesystem::path& scratch_dir);

// Takes the next result from the front of a run's bytes.
ItemResult TakeResult(std::string_view& packed);

// A reader's place among a batch's runs.
struct ItemCursor {
  // In input order, a run waits for the items before it unless they will never have a result.
  bool MayRead(const ItemRun& next, bool batch_ended) const {
    return unordered || batch_ended || next.first == position;
  }
  void Pass(const ItemRun& run) { position = unordered ? run.sequence : run.first + run.count; }

  // As they finished, rather than in input order.
  bool unordered = false;
  // The sequence of the last run read or, in input order, the index of the next item.
  uint64_t position = 0;
};

}  // namespace cleave
