// A completion queue, with a way for other threads to hand work to the one that runs it.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include <grpcpp/alarm.h>
#include <grpcpp/completion_queue.h>

namespace cleave::rpc {

// What every tag on a loop's queue points to.
class Completion {
 public:
  virtual void Complete(bool ok) = 0;

 protected:
  ~Completion() = default;
};

class Loop final : private Completion {
 public:
  explicit Loop(std::unique_ptr<grpc::ServerCompletionQueue> queue) : queue_(std::move(queue)) {}

  grpc::ServerCompletionQueue* queue() const { return queue_.get(); }

  // Runs completions and posted functions until Stop.
  void Run();
  // For the loop's thread, once no operation is outstanding.
  void Stop();
  // For any thread, and never blocks. Does nothing after Stop.
  void Post(std::function<void()> function);
  // For the loop's thread, which has handed another some work that may be tiny. It stays awake for
  // a moment, because going to sleep and being woken would take longer than the work.
  void ExpectPost() { expecting_ = true; }

 private:
  void Complete(bool ok) override;
  bool RunPosted();
  void Spin();
  // Returns false when the loop has stopped.
  bool PrepareToPoll();
  void Ring();

  const std::unique_ptr<grpc::ServerCompletionQueue> queue_;
  grpc::Alarm bell_;
  std::vector<std::function<void()>> running_;
  bool expecting_ = false;

  std::mutex mutex_;
  std::vector<std::function<void()>> posted_;
  // A loop that is not polling looks at `posted_` before it does, so it needs no bell.
  bool polling_ = false;
  bool ringing_ = false;
  bool stopped_ = false;
};

}  // namespace cleave::rpc
