// A completion queue, with a way for other threads to hand work to the one that runs it.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include <grpcpp/alarm.h>
#include <grpcpp/completion_queue.h>

#include "cleave/base/time.h"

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
  // For the loop's thread, which has just passed on many jobs. It stays awake longer for them.
  void NoteCrowd() { crowd_until_ = DeadlineAfter(std::chrono::milliseconds(1)); }

 private:
  void Complete(bool ok) override;
  bool done();
  bool has_posted();
  bool Poll(void*& tag, bool& ok);
  // Only polls if something has been posted.
  void Sleep(void*& tag, bool& ok);
  void RunPosted();
  void Ring();

  const std::unique_ptr<grpc::ServerCompletionQueue> queue_;
  grpc::Alarm bell_;
  std::vector<std::function<void()>> running_;
  Deadline crowd_until_;

  std::mutex mutex_;
  std::vector<std::function<void()>> posted_;
  // A loop that is awake looks at `posted_` before it sleeps, so it needs no bell.
  bool sleeping_ = false;
  bool ringing_ = false;
  bool stopped_ = false;
};

}  // namespace cleave::rpc
