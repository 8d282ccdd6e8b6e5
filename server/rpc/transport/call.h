// One call, as a coroutine sees it. Everything here is for the thread of the call's loop.
//
// A handler starts operations and waits, with Until, for any condition on them. Their buffers live
// in the Call, so a handler may throw at any point: Finish waits for what is still outstanding.
#pragma once

#include <chrono>
#include <coroutine>
#include <memory>
#include <optional>
#include <string>

#include <google/protobuf/message_lite.h>
#include <grpcpp/generic/async_generic_service.h>

#include "cleave/base/function_ref.h"
#include "cleave/executor/executor.h"
#include "server/rpc/transport/async.h"
#include "server/rpc/transport/loop.h"

namespace cleave::rpc {

using Message = google::protobuf::MessageLite;

// What stock clients accept untuned.
inline constexpr int kMaxMessageSize = 4 << 20;

// Thrown by a wait whose client has cancelled, vanished or passed its deadline.
struct ClientGone : std::exception {};
// Thrown by a wait that the server's stop cuts short.
struct ServerStopping : std::exception {};

// For bytes that do not parse as a message of this type.
[[noreturn]] void ThrowNotValid(const Message& message);

grpc::Slice Encode(const Message& message);
// Takes over the string's memory.
grpc::Slice ToSlice(std::string bytes);

class Call {
  template <typename Ready>
  class Wait;

 public:
  Call(std::shared_ptr<Loop> loop, Executor& blocking)
      : loop_(std::move(loop)), blocking_(blocking) {}

  const std::shared_ptr<Loop>& loop() const { return loop_; }
  grpc::GenericServerContext& context() { return context_; }

  // Waits for a client, or for the server's shutdown.
  Async Accept(grpc::AsyncGenericService& service);
  bool accepted() const { return arrival_.ok; }

  // Waits until `ready`, which is tried after each of the call's events and on Wake. Throws
  // ClientGone or ServerStopping.
  template <typename Ready>
  Wait<Ready> Until(Ready ready) {
    return {*this, ready, /*interruptible=*/true};
  }
  // May end the call and so destroy it.
  void Wake();
  // The server is stopping: from now on, only writes are waited for.
  void Interrupt();

  void StartRead();
  bool reading() const { return read_.pending; }
  // After a read: its message, or false at the end of the client's stream.
  bool TakeMessage(Message& message);
  // The same, but not parsed.
  bool TakeMessage(grpc::Slice& encoded);
  // Of all the messages taken.
  uint64_t bytes_received() const { return bytes_received_; }
  // Reads the first message, which the client must send.
  Async Receive(Message& request);
  // A read fails alike when the client closes its side and when it breaks off. This waits to know
  // which it was, and throws ClientGone for the second. It must come before any write.
  Async ConfirmClosed();

  bool writing() const { return write_.pending; }
  // Needs !writing().
  void StartWrite(const grpc::Slice& encoded);
  // Waits for the write before it, not for its own, so the next message is made while one is sent.
  Async Write(grpc::Slice encoded);
  Async Write(const Message& message) { return Write(Encode(message)); }
  // Sends the only message of a unary call, and OK with it.
  void Reply(const Message& response);

  // Needs !timing().
  void StartTimer(std::chrono::nanoseconds delay);
  bool timing() const { return timer_.pending; }

  // Runs `work` on a thread that may block. Whatever the client does, this waits for its end.
  Async OffLoop(FunctionRef<void()> work) { return OffLoopIf(true, work); }
  // Runs `work` at once unless it `blocks`.
  Async OffLoopIf(bool blocks, FunctionRef<void()> work);
  // For a value whose end may remove or unmap a large file. Does not wait.
  template <typename T>
  void DestroyOffLoop(T value) {
    blocking_.Execute([doomed = std::move(value)] {});
  }

  // Sends `status` unless Reply came first, and waits until the call may be destroyed.
  Async Finish(grpc::Status status);

 private:
  struct Operation final : Completion {
    explicit Operation(Call& call) : call(call) {}

    // Returns the tag.
    Completion* Start() {
      pending = true;
      return this;
    }
    void Complete(bool succeeded) override {
      pending = false;
      ok = succeeded;
      call.Wake();
    }

    Call& call;
    bool pending = false;
    bool ok = true;
  };

  template <typename Ready>
  Wait<Ready> UntilRegardless(Ready ready) {
    return {*this, ready, /*interruptible=*/false};
  }
  bool gone() const { return !end_.pending || !write_.ok; }

  const std::shared_ptr<Loop> loop_;
  Executor& blocking_;
  grpc::GenericServerContext context_;
  grpc::GenericServerAsyncReaderWriter stream_{&context_};
  grpc::ByteBuffer received_;
  uint64_t bytes_received_ = 0;
  std::optional<grpc::Alarm> alarm_;
  Operation arrival_{*this}, read_{*this}, write_{*this}, timer_{*this}, end_{*this};
  bool replied_ = false;
  bool stopping_ = false;

  std::coroutine_handle<> waiter_;
  std::optional<FunctionRef<bool()>> wait_is_over_;
};

template <typename Ready>
class Call::Wait {
 public:
  Wait(Call& call, Ready ready, bool interruptible)
      : call_(call), ready_(ready), interruptible_(interruptible) {}

  bool operator()() const {
    return ready_() || (interruptible_ && (call_.gone() || (call_.stopping_ && !call_.writing())));
  }

  bool await_ready() const { return (*this)(); }
  void await_suspend(std::coroutine_handle<> waiter) {
    call_.waiter_ = waiter;
    call_.wait_is_over_.emplace(*this);
  }
  void await_resume() const {
    if (!interruptible_) return;
    if (call_.gone()) throw ClientGone();
    if (call_.stopping_ && !ready_()) throw ServerStopping();
  }

 private:
  Call& call_;
  Ready ready_;
  bool interruptible_;
};

}  // namespace cleave::rpc
