#include "server/rpc/shard.h"

#include <fmt/format.h>

#include "server/rpc/services/handlers.h"

namespace cleave::rpc {
namespace {

// How many calls may arrive at once before gRPC has to queue them.
constexpr int kWaitingCoroutines = 32;

}  // namespace

Shard::Shard(std::unique_ptr<grpc::ServerCompletionQueue> queue, const Shared& shared)
    : loop_(std::make_shared<Loop>(std::move(queue))), shared_(shared), counts_(Methods().size()) {
  for (int i = 0; i < kWaitingCoroutines; ++i) Serve();
  thread_ = Thread({.name = "rpc", .responsive = true}, [this] { loop_->Run(); });
}

void Shard::Join() {
  loop_->Post([this] {
    closing_ = true;
    SettleIfIdle();
  });
  thread_.Join();
}

void Shard::Interrupt() {
  loop_->Post([this] {
    interrupted_ = true;
    for (Call* call : std::vector(calls_.begin(), calls_.end())) call->Interrupt();
    SettleIfIdle();
  });
}

// The whole life of one call.
Detached Shard::Serve() {
  ++coroutines_;
  Call call(loop_, shared_.blocking);
  co_await call.Accept(shared_.service);
  if (call.accepted()) {
    Serve();
    const auto place = calls_.insert(calls_.end(), &call);
    if (interrupted_) call.Interrupt();
    const Method& method = FindMethod(call.context().method());
    grpc::Status status;
    Quota::Slot slot;
    try {
      slot = Admit(call, method);
      co_await method.handler(call, shared_.backend);
    } catch (...) {
      status = ToStatus(CurrentError());
    }
    counts_[&method - Methods().data()][status.error_code()].fetch_add(1,
                                                                       std::memory_order_relaxed);
    co_await call.Finish(status);
    calls_.erase(place);
  }
  --coroutines_;
  SettleIfIdle();
}

Quota::Slot Shard::Admit(Call& call, const Method& method) const {
  const Role role = shared_.gate.RoleOf(call.context());
  if (role >= method.role) {
    if (role == Role::kNone) return shared_.backend.anonymous_calls.Take();
    // A busy server is not a sick one, so a health check is answered regardless.
    return method.role == Role::kNone ? nullptr : shared_.backend.calls.Take();
  }
  if (role == Role::kNone) {
    throw RpcError(grpc::UNAUTHENTICATED, "UNAUTHENTICATED",
                   "the call has no token or client certificate that this server accepts; use a "
                   "current access.yaml, or send \"authorization: Bearer TOKEN\"");
  }
  throw RpcError(grpc::PERMISSION_DENIED, "PERMISSION_DENIED",
                 fmt::format("{} needs the {} role, and this caller has {}", method.name(),
                             kRoleNames[method.role], kRoleNames[role]));
}

void Shard::SettleIfIdle() {
  if (interrupted_ && calls_.empty()) idle_.Set();
  if (closing_ && coroutines_ == 0) loop_->Stop();
}

}  // namespace cleave::rpc
