#include <array>

#include "server/rpc/services/handlers.h"
#include "server/rpc/services/messages.h"

namespace cleave::rpc {
namespace {

static_assert(static_cast<int>(PoolType::kForkJoin) + 1 == v1::POOL_TYPE_FORK_JOIN);
static_assert(static_cast<int>(QueueType::kPriority) + 1 == v1::QUEUE_TYPE_PRIORITY);
static_assert(static_cast<int>(Rejection::kBlock) + 1 == v1::REJECTION_BLOCK);

void FillStats(v1::PoolStats& out, const PoolStats& pool) {
  out.set_threads(pool.threads);
  out.set_active_threads(pool.active_threads);
  out.set_queued_jobs(pool.queued);
  Fill(*out.mutable_oldest_queued(), pool.oldest_queued);
  Fill(*out.mutable_busy_time(), pool.busy_time);
  out.set_steals(pool.steals);
  for (const uint64_t count : pool.rejected) out.set_rejected_jobs(out.rejected_jobs() + count);
  for (const KindStats& kind : pool.kinds) {
    out.set_submitted_jobs(out.submitted_jobs() + kind.submitted);
    for (const uint64_t count : kind.finished) out.set_finished_jobs(out.finished_jobs() + count);
    out.set_failed_jobs(out.failed_jobs() + kind.finished[static_cast<size_t>(State::kFailed)] +
                        kind.finished[static_cast<size_t>(State::kTimedOut)]);
  }
}

v1::Pool PoolOf(const PoolStats& pool) {
  const ExecutorOptions& executor = pool.config.executor;
  v1::Pool out;
  out.set_name(executor.name);
  out.set_type(ToWire<v1::PoolType>(pool.config.type));
  out.set_queue_type(ToWire<v1::QueueType>(executor.queue.type));
  out.set_core_threads(executor.core_threads);
  out.set_max_threads(executor.max_threads);
  out.set_parallelism(pool.config.parallelism);
  Fill(*out.mutable_keep_alive(), executor.keep_alive);
  if (executor.queue.type == QueueType::kSynchronous) {
    out.set_queue_capacity(0);
  } else if (executor.queue.capacity != kUnbounded) {
    out.set_queue_capacity(executor.queue.capacity);
  }
  out.set_rejection(ToWire<v1::Rejection>(executor.rejection));
  out.set_paused(pool.paused);
  FillStats(*out.mutable_stats(), pool);
  return out;
}

PoolChange ParseChange(const v1::UpdatePoolRequest& request) {
  constexpr std::array<std::string_view, 6> kSettings = {
      "core_threads", "max_threads", "parallelism", "keep_alive", "queue_capacity", "rejection"};
  if (request.update_mask().paths().empty()) {
    throw std::invalid_argument("update_mask must name the settings to change");
  }
  const v1::Pool& pool = request.pool();
  PoolChange change;
  for (const std::string& path : request.update_mask().paths()) {
    if (path == "core_threads") {
      change.core_threads = pool.core_threads();
    } else if (path == "max_threads") {
      change.max_threads = pool.max_threads();
    } else if (path == "parallelism") {
      change.parallelism = pool.parallelism();
    } else if (path == "keep_alive") {
      change.keep_alive = ParseDuration(pool.keep_alive(), path);
    } else if (path == "queue_capacity") {
      change.queue_capacity = pool.has_queue_capacity() ? pool.queue_capacity() : kUnbounded;
    } else if (path == "rejection") {
      change.rejection = FromWire(pool.rejection(), path, kRejectionNames);
    } else {
      throw std::invalid_argument(UnknownChoice("setting", path, kSettings));
    }
  }
  return change;
}

}  // namespace

v1::ListPoolsResponse ListPools(Engine& engine, const v1::ListPoolsRequest& /*request*/) {
  v1::ListPoolsResponse response;
  for (const PoolStats& pool : engine.Stats().pools) *response.add_pools() = PoolOf(pool);
  return response;
}

v1::Pool GetPool(Engine& engine, const v1::GetPoolRequest& request) {
  return PoolOf(engine.Stats(request.name()));
}

v1::Pool UpdatePool(Engine& engine, const v1::UpdatePoolRequest& request) {
  engine.ChangePool(request.pool().name(), ParseChange(request));
  return PoolOf(engine.Stats(request.pool().name()));
}

v1::Pool PausePool(Engine& engine, const v1::PausePoolRequest& request) {
  engine.SetPaused(request.name(), true);
  return PoolOf(engine.Stats(request.name()));
}

v1::Pool ResumePool(Engine& engine, const v1::ResumePoolRequest& request) {
  engine.SetPaused(request.name(), false);
  return PoolOf(engine.Stats(request.name()));
}

}  // namespace cleave::rpc
