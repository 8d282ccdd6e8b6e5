#include "cleave/forkjoin/fork_join_pool.h"

#include <charconv>
#include <cstdlib>
#include <stdexcept>
#include <string_view>
#include <utility>

#include "cleave/forkjoin/scheduler.h"

namespace cleave {
namespace {

size_t CommonParallelism() {
  const char* const variable = std::getenv("CLEAVE_PARALLELISM");
  const std::string_view text = variable == nullptr ? "" : variable;
  if (text.empty()) return 0;
  size_t parallelism = 0;
  const char* const end = std::from_chars(text.begin(), text.end(), parallelism).ptr;
  if (end != text.end() || parallelism == 0 || parallelism > kMaxParallelism) {
    throw std::invalid_argument("CLEAVE_PARALLELISM is \"" + std::string(text) +
                                "\"; it must be a whole number between 1 and " +
                                std::to_string(kMaxParallelism));
  }
  return parallelism;
}

}  // namespace

ForkJoinPool::ForkJoinPool(ForkJoinOptions options)
    : scheduler_(std::make_unique<internal::Scheduler>(std::move(options))) {}

ForkJoinPool::~ForkJoinPool() = default;

void ForkJoinPool::Run(FunctionRef<void(Context&)> body, const std::stop_token& stop) {
  scheduler_->Invoke(body, stop);
}

void ForkJoinPool::SetParallelism(size_t parallelism) { scheduler_->SetParallelism(parallelism); }

ForkJoinStats ForkJoinPool::Stats() const { return scheduler_->Stats(); }

ForkJoinPool& CommonPool() {
  // Never destroyed, because other threads may still be using it while the process exits.
  static auto* const pool =
      new ForkJoinPool({.name = "common", .parallelism = CommonParallelism()});
  return *pool;
}

}  // namespace cleave
