// A Work for running a kind without the daemon, on a real fork-join pool and real threads. Set the
// public members, pass it to Kind::Run, and read what the kind did. It may be used from the same
// threads as any Work, and observed and cancelled from any other.
#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>
#include <utility>

#include "cleave/forkjoin/fork_join_pool.h"
#include "cleave/kind.h"

namespace cleave {

class FakeWork : public Work {
 public:
  explicit FakeWork(std::string input = {}, Params params = {})
      : input_(std::move(input)), params_(std::move(params)) {}
  virtual ~FakeWork() = default;

  size_t threads = 2;
  uint64_t max_output = uint64_t{1} << 30;
  std::string id = "1";
  uint32_t attempt_number = 1;
  std::filesystem::path scratch = std::filesystem::temp_directory_path();
  // Copy one to several works to stop them together.
  std::stop_source stop;

  void Cancel() { stop.request_stop(); }

  std::string output() const {
    const std::lock_guard lock(mutex_);
    return output_;
  }

  std::string log() const {
    const std::lock_guard lock(mutex_);
    return log_;
  }

  void WaitForLog(std::string_view text) const {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return log_.find(text) != std::string::npos; });
  }

  uint64_t progress() const { return progress_; }
  uint64_t steals() const { return steals_; }

  std::string_view input() const override { return input_; }
  const Params& params() const override { return params_; }

  void Write(std::string_view bytes) override {
    const std::lock_guard lock(mutex_);
    if (output_.size() + bytes.size() > max_output) {
      throw std::length_error("the output passes its limit");
    }
    output_ += bytes;
  }

  void Log(std::string_view text) override {
    const std::lock_guard lock(mutex_);
    log_ += text;
    changed_.notify_all();
  }

  void Advance(uint64_t bytes) override { progress_ += bytes; }
  std::stop_token stop_token() const override { return stop.get_token(); }

  void ForkJoin(FunctionRef<void(Context&)> root) override {
    ForkJoinPool pool({.parallelism = threads});
    pool.Invoke(root, stop_token());
    steals_ += pool.Stats().steals;
  }

  void Spawn(std::function<void()> task) override {
    const std::lock_guard lock(mutex_);
    tasks_.push_back(std::move(task));
    changed_.notify_all();
  }

  void Await() override {
    {
      std::vector<std::jthread> helpers;
      for (size_t i = 1; i < threads; ++i) helpers.emplace_back([this] { RunTasks(); });
      RunTasks();
    }
    tasks_.clear();
    if (error_) std::rethrow_exception(std::exchange(error_, nullptr));
  }

  size_t parallelism() const override { return threads; }
  uint64_t output_limit() const override { return max_output; }
  std::string job_id() const override { return id; }
  uint32_t attempt() const override { return attempt_number; }
  const std::filesystem::path& scratch_dir() const override { return scratch; }

 private:
  void RunTasks() {
    std::unique_lock lock(mutex_);
    while (true) {
      changed_.wait(lock, [this] { return error_ || !tasks_.empty() || running_ == 0; });
      if (error_ || tasks_.empty()) return;
      std::function<void()> task = std::move(tasks_.front());
      tasks_.pop_front();
      ++running_;
      lock.unlock();
      std::exception_ptr error;
      try {
        std::exchange(task, nullptr)();
      } catch (...) {
        error = std::current_exception();
      }
      lock.lock();
      if (!error_) error_ = error;
      --running_;
      changed_.notify_all();
    }
  }

  const std::string input_;
  const Params params_;
  std::atomic<uint64_t> progress_ = 0;
  std::atomic<uint64_t> steals_ = 0;

  mutable std::mutex mutex_;
  mutable std::condition_variable changed_;
  std::string output_;
  std::string log_;
  std::deque<std::function<void()>> tasks_;
  size_t running_ = 0;
  std::exception_ptr error_;
};

}  // namespace cleave
