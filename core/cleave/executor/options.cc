#include "cleave/executor/options.h"

#include <stdexcept>

namespace cleave {

void Validate(const ExecutorOptions& options) {
  const auto refuse = [&](const std::string& reason) {
    throw std::invalid_argument("pool \"" + options.name + "\": " + reason);
  };
  const std::string core = "core_threads (" + std::to_string(options.core_threads) + ")";
  const std::string max = "max_threads (" + std::to_string(options.max_threads) + ")";
  if (options.max_threads < options.core_threads) refuse(max + " is less than " + core);
  if (options.max_threads == 0) refuse(max + " must be at least 1");
  if (options.keep_alive < Duration::zero()) refuse("keep_alive is negative");
  if (options.block_timeout < Duration::zero()) refuse("block_timeout is negative");

  const auto [type, capacity] = options.queue;
  if (type == QueueType::kSynchronous) return;
  if (capacity == 0) refuse("queue capacity (0) must be at least 1; a synchronous queue has none");
  if (capacity != kUnbounded) return;
  if (type != QueueType::kLinked) refuse("only a linked queue can be unbounded");
  // Even a pool with no core threads starts one for a task that would otherwise be stranded.
  if (options.max_threads > options.core_threads && options.max_threads > 1) {
    refuse(max + " is above " + core + ", but an unbounded queue never fills, so the extra " +
           "threads would never start");
  }
}

}  // namespace cleave
