// A value kept once for each CPU, so that threads update it without sharing a cache line and a
// reader still sees all parts as of one moment. For any thread.
#pragma once

#include <sched.h>

#include <algorithm>
#include <mutex>
#include <vector>

#include "cleave/base/cpus.h"
#include "cleave/base/hardware.h"
#include "cleave/base/mutex.h"

namespace cleave {

template <typename T>
class Sharded {
 public:
  Sharded() : shards_(std::min(UsableCpus(), kMaxShards)) {}

  // Calls `update` with one part.
  template <typename F>
  void Update(F&& update) {
    Shard& shard = shards_[static_cast<unsigned>(sched_getcpu()) % shards_.size()];
    const std::lock_guard lock(shard.mutex);
    update(shard.value);
  }

  // Calls `read` with every part, while none changes.
  template <typename F>
  void Read(F&& read) const {
    std::vector<std::unique_lock<internal::Mutex>> locks;
    locks.reserve(shards_.size());
    for (const Shard& shard : shards_) locks.emplace_back(shard.mutex);
    for (const Shard& shard : shards_) read(shard.value);
  }

 private:
  static constexpr size_t kMaxShards = 32;

  struct alignas(internal::kCacheLine) Shard {
    mutable internal::Mutex mutex;
    T value;
  };

  std::vector<Shard> shards_;
};

}  // namespace cleave
