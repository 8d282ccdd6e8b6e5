#include "server/rpc/transport/call.h"

#include <stdexcept>

#include <grpcpp/support/proto_buffer_reader.h>

#include "cleave/base/errors.h"

namespace cleave::rpc {

void ThrowNotValid(const Message& message) {
  throw std::invalid_argument("the request is not a valid " + std::string(message.GetTypeName()) +
                              ": it is damaged, or has a string that is not UTF-8");
}

grpc::Slice Encode(const Message& message) {
  grpc::Slice slice(message.ByteSizeLong());
  std::ignore = message.SerializeWithCachedSizesToArray(const_cast<uint8_t*>(slice.begin()));
  return slice;
}

grpc::Slice ToSlice(std::string bytes) {
  auto* owned = new std::string(std::move(bytes));
  const auto destroy = [](void* string) { delete static_cast<std::string*>(string); };
  return {owned->data(), owned->size(), destroy, owned};
}

Async Call::Accept(grpc::AsyncGenericService& service) {
  context_.AsyncNotifyWhenDone(end_.Start());
  service.RequestCall(&context_, &stream_, loop_->queue(), loop_->queue(), arrival_.Start());
  co_await UntilRegardless([this] { return !arrival_.pending; });
}

void Call::Wake() {
  if (waiter_ && (*wait_is_over_)()) std::exchange(waiter_, nullptr).resume();
}

void Call::Interrupt() {
  stopping_ = true;
  Wake();
}

void Call::StartRead() { stream_.Read(&received_, read_.Start()); }

bool Call::TakeMessage(Message& message) {
  if (!read_.ok) return false;
  grpc::ByteBuffer received;
  received.Swap(&received_);
  bytes_received_ += received.Length();
  grpc::ProtoBufferReader reader(&received);
  if (!reader.status().ok() || !message.ParseFromZeroCopyStream(&reader)) ThrowNotValid(message);
  return true;
}

bool Call::TakeMessage(grpc::Slice& encoded) {
  if (!read_.ok) return false;
  if (!received_.DumpToSingleSlice(&encoded).ok()) {
    throw std::invalid_argument("the request cannot be decompressed");
  }
  received_.Clear();
  bytes_received_ += encoded.size();
  return true;
}

Async Call::Receive(Message& request) {
  StartRead();
  co_await Until([this] { return !reading(); });
  if (!TakeMessage(request)) throw std::invalid_argument("the call sent no request");
}

Async Call::ConfirmClosed() {
  stream_.SendInitialMetadata(write_.Start());
  co_await Until([this] { return !writing(); });
}

void Call::StartWrite(const grpc::Slice& encoded) {
  stream_.Write(grpc::ByteBuffer(&encoded, 1), write_.Start());
}

Async Call::Write(grpc::Slice encoded) {
  co_await Until([this] { return !writing(); });
  StartWrite(encoded);
}

void Call::Reply(const Message& response) {
  const grpc::Slice encoded = Encode(response);
  stream_.WriteAndFinish(grpc::ByteBuffer(&encoded, 1), {}, grpc::Status::OK, write_.Start());
  replied_ = true;
}

void Call::StartTimer(std::chrono::nanoseconds delay) {
  alarm_.emplace().Set(loop_->queue(), gpr_time_from_nanos(delay.count(), GPR_TIMESPAN),
                       timer_.Start());
}

Async Call::OffLoopIf(bool blocks, FunctionRef<void()> work) {
  if (!blocks) co_return work();
  std::exception_ptr error;
  bool done = false;
  blocking_.Execute([&] {
    error = ThrownBy(work);
    loop_->Post([this, &done] {
      done = true;
      Wake();
    });
  });
  co_await UntilRegardless([&done] { return done; });
  if (error) std::rethrow_exception(error);
}

Async Call::Finish(grpc::Status status) {
  if (timing()) alarm_->Cancel();
  if (!replied_) {
    co_await UntilRegardless([this] { return !writing(); });
    stream_.Finish(status, write_.Start());
  }
  co_await UntilRegardless(
      [this] { return !reading() && !writing() && !timing() && !end_.pending; });
}

}  // namespace cleave::rpc
