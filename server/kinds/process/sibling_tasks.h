#pragma once

#include <exception>
#include <functional>
#include <stop_token>
#include <utility>

#include "cleave/kind.h"

namespace cleave {

// Work::Spawn and Await for tasks that wait on processes: the first to fail stops those that are
// still running, and its error is the one reported.
class SiblingTasks {
 public:
  explicit SiblingTasks(Work& work) : work_(work), link_(work.stop_token(), Relay{&stop_}) {}

  std::stop_token stop_token() const { return stop_.get_token(); }

  void Spawn(std::function<void()> task) {
    work_.Spawn([this, task = std::move(task)] { RunTask(task); });
  }

  void Await() {
    AwaitBy([&] { work_.Await(); });
  }

  void Spread(std::span<const std::string_view> pieces, Work::PieceTask task) {
    AwaitBy([&] {
      work_.Spread(pieces, [&](size_t index, std::optional<std::string_view> output) {
        RunTask([&] { task(index, output); });
      });
    });
  }

 private:
  void RunTask(FunctionRef<void()> task) {
    try {
      task();
    } catch (...) {
      if (stop_.request_stop()) first_error_ = std::current_exception();
      throw;
    }
  }

  void AwaitBy(FunctionRef<void()> await) {
    try {
      await();
    } catch (...) {
      if (first_error_) std::rethrow_exception(first_error_);
      throw;
    }
  }

  struct Relay {
    void operator()() const { stop->request_stop(); }
    std::stop_source* stop;
  };

  Work& work_;
  std::stop_source stop_;
  std::stop_callback<Relay> link_;
  // Written by the one task whose request_stop succeeds, and read after all have ended.
  std::exception_ptr first_error_;
};

}  // namespace cleave
