#include "server/metrics/engine_metrics.h"

#include <cmath>

namespace cleave {
namespace {

Families::LabelList With(Families::LabelList labels, std::string name, std::string_view value) {
  labels.push_back({std::move(name), std::string(value)});
  return labels;
}

double Capacity(const QueueOptions& queue) {
  return queue.capacity == kUnbounded ? INFINITY : static_cast<double>(queue.capacity);
}

void AddQueue(const PoolStats& pool, const Families::LabelList& labels, Families& out) {
  out.Gauge("cleave_pool_queued_jobs", "Jobs in the queue.", pool.queued, labels);
  out.Gauge("cleave_pool_queue_capacity_jobs", "The queue's capacity.",
            Capacity(pool.config.executor.queue), labels);
  out.Gauge("cleave_pool_oldest_queued_seconds", "How long the oldest queued job has waited.",
            ToSeconds(pool.oldest_queued), labels);
  out.Gauge("cleave_pool_running_jobs", "Jobs that are running.", pool.running, labels);
  out.Gauge("cleave_pool_waiting_jobs",
            "Jobs that wait for other jobs, a retry's delay or a missing kind.", pool.waiting,
            labels);
  out.Gauge("cleave_pool_paused", "1 while the pool is paused.", pool.paused, labels);
  for (size_t policy = 0; policy < pool.rejected.size(); ++policy) {
    out.Counter("cleave_pool_rejected_total", "Jobs that met a full pool, by the policy in force.",
                pool.rejected[policy], With(labels, "policy", kRejectionNames.names[policy]));
  }
  out.Timings("cleave_job_wait_seconds", "Time in the queue.", pool.wait_time, labels);
}

void AddThreads(const PoolStats& pool, const Families::LabelList& labels, Families& out) {
  const ExecutorOptions& executor = pool.config.executor;
  out.Gauge("cleave_pool_threads", "Threads that exist.", pool.threads, labels);
  out.Gauge("cleave_pool_active_threads", "Threads that are working.", pool.active_threads, labels);
  out.Gauge("cleave_pool_core_threads", "The core_threads in force.", executor.core_threads,
            labels);
  out.Gauge("cleave_pool_max_threads", "The max_threads in force.", executor.max_threads, labels);
  out.Counter("cleave_pool_busy_seconds_total", "Time that threads have worked.",
              ToSeconds(pool.busy_time), labels);
  out.Timings("cleave_job_run_seconds", "Time running.", pool.run_time, labels);
  if (pool.config.type != PoolType::kForkJoin) return;
  out.Gauge("cleave_pool_parallelism", "The parallelism in force.", pool.config.parallelism,
            labels);
  out.Counter("cleave_pool_steals_total", "Tasks that one worker took from another.", pool.steals,
              labels);
}

void AddKind(const KindStats& kind, const Families::LabelList& labels, Families& out) {
  out.Counter("cleave_jobs_submitted_total", "Jobs accepted.", kind.submitted, labels);
  for (size_t state = 0; state < kind.finished.size(); ++state) {
    if (!IsFinal(static_cast<State>(state))) continue;
    out.Counter("cleave_jobs_finished_total", "Jobs that ended.", kind.finished[state],
                With(labels, "state", kStateNames.names[state]));
  }
  out.Counter("cleave_job_retries_total", "Further attempts at a job or an item after a failure.",
              kind.retries, labels);
  for (const auto& [state, count] : {std::pair(State::kSucceeded, kind.items_succeeded),
                                     std::pair(State::kFailed, kind.items_failed)}) {
    out.Counter("cleave_batch_items_total", "Items that ended.", count,
                With(labels, "state", kStateNames[state]));
  }
}

void AddStore(const StoreStats& store, Families& out) {
  out.Timings("cleave_store_commit_seconds", "Time for one commit, including its sync.",
              store.commit_time);
  out.Counter("cleave_store_writes_total", "Job records written.", store.committed_writes);
  out.Counter("cleave_store_failed_commits_total", "Commits that failed.", store.failed_commits);
  out.Gauge("cleave_store_size_bytes", "Disk space that the store uses.", store.space.used);
  out.Gauge("cleave_store_shared", "1 when the queues are shared with other nodes.", store.shared);
  out.Gauge("cleave_store_nodes", "Nodes that have a lease on the store.", store.nodes);
  out.Gauge("cleave_disk_free_bytes", "Free space on the data folder's disk.", store.space.free);
  out.Gauge("cleave_disk_size_bytes", "The size of the data folder's disk.", store.space.total);
}

}  // namespace

void AddEngineMetrics(const EngineStats& stats, Families& out) {
  for (const PoolStats& pool : stats.pools) {
    const Families::LabelList labels = {{"pool", pool.config.executor.name}};
    AddQueue(pool, labels, out);
    AddThreads(pool, labels, out);
    for (const KindStats& kind : pool.kinds) AddKind(kind, With(labels, "kind", kind.kind), out);
  }
  AddStore(stats.store, out);
}

}  // namespace cleave
