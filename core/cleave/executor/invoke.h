// Runs several functions on an executor and waits for all of them, or for one. Each is given to
// Executor::Submit. Those that are cancelled are asked to stop, but are not waited for.
#pragma once

#include <exception>
#include <stdexcept>
#include <utility>
#include <vector>

#include "cleave/base/scope_exit.h"
#include "cleave/executor/completion_service.h"
#include "cleave/executor/executor.h"

namespace cleave {
namespace internal {

// Queued tasks go first, or one of them would take the thread that an earlier one gives up.
template <typename T>
void CancelAll(const std::vector<Future<T>>& futures) {
  for (size_t i = futures.size(); i-- > 0;) {
    if (!futures[i].IsReady()) futures[i].Cancel();
  }
}

}  // namespace internal

// Returns a ready future for each function, in order. Those unfinished after `timeout` are
// cancelled. If the executor rejects one, all are cancelled and Rejected is thrown.
template <typename F>
std::vector<Future<SubmitResult<F>>> InvokeAll(Executor& executor, std::vector<F> functions,
                                               Duration timeout = kForever) {
  const Deadline deadline = DeadlineAfter(timeout);
  std::vector<Future<SubmitResult<F>>> futures;
  {
    const ScopeExit cancel_the_rest([&] { internal::CancelAll(futures); });
    for (F& fn : functions) futures.push_back(executor.Submit(std::move(fn)));
    for (const auto& future : futures) future.Wait(deadline - Clock::now());
  }
  // A cancellation may have lost to a result that is still being stored.
  for (const auto& future : futures) future.Wait();
  return futures;
}

// Returns the result of the first function to succeed, and cancels the others. Throws the last
// error if none succeeds, TimedOut, Rejected, or std::invalid_argument if there are no functions.
template <typename F>
SubmitResult<F> InvokeAny(Executor& executor, std::vector<F> functions,
                          Duration timeout = kForever) {
  if (functions.empty()) throw std::invalid_argument("InvokeAny needs at least one function");
  const Deadline deadline = DeadlineAfter(timeout);
  CompletionService<SubmitResult<F>> service(executor);
  std::vector<Future<SubmitResult<F>>> futures;
  const ScopeExit cancel_the_rest([&] { internal::CancelAll(futures); });
  for (F& fn : functions) futures.push_back(service.Submit(std::move(fn)));
  while (auto next = service.Next(deadline - Clock::now())) {
    if (!next->error() || service.outstanding() == 0) return next->Take();
  }
  throw TimedOut();
}

}  // namespace cleave
