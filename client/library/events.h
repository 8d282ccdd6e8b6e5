// A completion queue for one call, which one thread waits on.
#pragma once

#include <grpcpp/completion_queue.h>

#include "cleave/base/vigil.h"

namespace cleave::client {

class Events {
 public:
  struct Event {
    void* tag = nullptr;
    bool ok = false;
  };

  Events() = default;
  Events(const Events&) = delete;
  Events& operator=(const Events&) = delete;
  // Waits for whatever is outstanding, so must go before what that uses.
  ~Events() {
    queue_.Shutdown();
    for (Event event; queue_.Next(&event.tag, &event.ok);) {
    }
  }

  grpc::CompletionQueue* queue() { return &queue_; }

  Event Next() {
    Event event;
    queue_.Next(&event.tag, &event.ok);
    return event;
  }

  // Stays awake for it, while this thread's waits are no longer than `short_wait`.
  Event NextSoon(Duration short_wait) {
    thread_local internal::Vigil vigil;
    Event event;
    const auto poll = [&] {
      return queue_.AsyncNext(&event.tag, &event.ok, gpr_inf_past(GPR_CLOCK_MONOTONIC)) ==
             grpc::CompletionQueue::GOT_EVENT;
    };
    vigil.Await(short_wait, poll, [&] { event = Next(); });
    return event;
  }

 private:
  grpc::CompletionQueue queue_;
};

}  // namespace cleave::client
