#pragma once

#include <atomic>
#include <memory>
#include <string>

#include "server/rpc/services/errors.h"

namespace cleave::rpc {

// Bounds how many of something are in progress. For any thread.
class Quota {
  struct GiveBack {
    void operator()(Quota* quota) const { quota->taken_.fetch_sub(1, std::memory_order_relaxed); }
  };

 public:
  using Slot = std::unique_ptr<Quota, GiveBack>;

  // `what` is such as "calls (limits.calls)".
  Quota(std::string what, size_t limit) : what_(std::move(what)), limit_(limit) {}

  // Throws RpcError when there is none.
  Slot Take() {
    Slot slot(this);
    if (taken_.fetch_add(1, std::memory_order_relaxed) < limit_) return slot;
    RpcError error(grpc::RESOURCE_EXHAUSTED, "SERVER_BUSY",
                   "the server is at its limit of " + std::to_string(limit_) + " " + what_ +
                       "; try again later");
    error.retry_delay = std::chrono::seconds(1);
    throw error;
  }

 private:
  const std::string what_;
  const size_t limit_;
  std::atomic<size_t> taken_ = 0;
};

}  // namespace cleave::rpc
