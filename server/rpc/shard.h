// A thread with a completion queue, and the calls that arrive on it. A call stays with its shard.
#pragma once

#include <array>
#include <atomic>
#include <list>
#include <memory>
#include <vector>

#include "cleave/base/futex.h"
#include "cleave/base/thread.h"
#include "server/rpc/access/gate.h"
#include "server/rpc/methods.h"
#include "server/rpc/services/quota.h"
#include "server/rpc/transport/call.h"

namespace cleave::rpc {

inline constexpr size_t kStatusCodes = grpc::UNAUTHENTICATED + 1;

class Shard {
 public:
  struct Shared {
    grpc::AsyncGenericService& service;
    Gate& gate;
    Backend& backend;
    Executor& blocking;
  };

  // The server has started.
  Shard(std::unique_ptr<grpc::ServerCompletionQueue> queue, const Shared& shared);

  // Ends the calls that only wait. `idle` is set once there are none left.
  void Interrupt();
  const Event& idle() const { return idle_; }
  // The server has shut down. Waits for the last call, and must come before the destructor.
  void Join();

  uint64_t count(const Method& method, size_t code) const {
    return counts_[&method - Methods().data()][code].load(std::memory_order_relaxed);
  }

 private:
  Detached Serve();
  // Throws RpcError unless the caller may call `method` now.
  Quota::Slot Admit(Call& call, const Method& method) const;
  void SettleIfIdle();

  const std::shared_ptr<Loop> loop_;
  const Shared shared_;
  // By method and code.
  std::vector<std::array<std::atomic<uint64_t>, kStatusCodes>> counts_;

  // For the loop's thread.
  std::list<Call*> calls_;
  // Those that serve a call and those that wait for one.
  size_t coroutines_ = 0;
  bool interrupted_ = false;
  bool closing_ = false;

  Event idle_;
  Thread thread_;
};

}  // namespace cleave::rpc
