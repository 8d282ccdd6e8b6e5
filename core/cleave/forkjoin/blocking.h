// Declares that a task is about to wait, so that its pool does not lose a thread meanwhile.
#pragma once

#include <optional>
#include <type_traits>
#include <utility>

#include "cleave/base/function_ref.h"
#include "cleave/base/result.h"
#include "cleave/forkjoin/context.h"

namespace cleave {
namespace internal {

void Block(Context& context, FunctionRef<void()> wait);

}  // namespace internal

// Returns `wait()`, while another thread takes this one's place in the pool. That may be a new one,
// up to ForkJoinOptions::max_spare_threads; if it cannot be started this throws std::system_error.
template <typename F>
std::decay_t<std::invoke_result_t<F&>> Blocking(Context& context, F&& wait) {
  std::optional<internal::StoredResult<F>> result;
  internal::Block(context, [&] { result.emplace(internal::CallStored(wait)); });
  return static_cast<std::decay_t<std::invoke_result_t<F&>>>(std::move(*result));
}

}  // namespace cleave
