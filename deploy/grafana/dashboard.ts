// Prints dashboards/cleave.json. Read from the top, the dashboard answers "why is my job slow?".

import * as dashboard from "@grafana/grafana-foundation-sdk/dashboard";
import { datasource, figure, graph } from "./panels.ts";

const node = 'instance=~"$instance"';
const pool = `${node}, pool=~"$pool"`;
const unsuccessful = `${pool}, state=~"failed|timed_out|discarded"`;

const rate = (metric: string, labels = pool) => `rate(${metric}{${labels}}[$__rate_interval])`;
const sumBy = (labels: string, expr: string) => `sum by (${labels}) (${expr})`;

/** Nodes that share a store all report its whole backlog, so one of them speaks for the rest. */
function backlog(metric: string) {
  const shared = "on (job, instance) cleave_store_shared == 1";
  const series = `${metric}{${pool}}`;
  return sumBy("pool", `(${series} unless ${shared}) or max without (instance, pod) (${series} and ${shared})`);
}

/** Other programs export process_* too, perhaps under the same instance name. */
const ofCleave = (expr: string) => `${expr} and on (job, instance) cleave_build_info`;

function percentiles(histogram: string, by: string, labels = pool) {
  const buckets = sumBy(`${by}, le`, rate(`${histogram}_bucket`, labels));
  return {
    [`{{${by}}} median`]: `histogram_quantile(0.5, ${buckets})`,
    [`{{${by}}} p99`]: `histogram_quantile(0.99, ${buckets})`,
  };
}

const finished = rate("cleave_jobs_finished_total");
const failed = rate("cleave_jobs_finished_total", unsuccessful);
const rejected = rate("cleave_pool_rejected_total");
const busy = sumBy("pool", rate("cleave_pool_busy_seconds_total"));
const waited = sumBy("pool", rate("cleave_job_wait_seconds_sum"));
const ran = sumBy("pool", rate("cleave_job_run_seconds_sum"));
const threadLimit = sumBy(
  "pool",
  `cleave_pool_parallelism{${pool}} or cleave_pool_max_threads{${pool}}`,
);

const rows = {
  Now: [
    figure("Finished", "ops", "Jobs that end each second.", `sum(${finished})`),
    figure("Unsuccessful", "ops", "Jobs that fail, time out or are discarded.", `sum(${failed})`, 1e-9),
    figure("Rejected", "ops", "Jobs that meet a full pool.", `sum(${rejected})`, 1e-9),
    figure(
      "Oldest queued job",
      "s",
      "The longest that any job now in a queue has waited.",
      `max(cleave_pool_oldest_queued_seconds{${pool}})`,
      60,
    ),
    figure(
      "Paused pools",
      "none",
      "A paused pool starts nothing until `cleave pool resume`.",
      `sum(max by (pool) (cleave_pool_paused{${pool}}))`,
      1,
    ),
    figure(
      "Daemons refusing jobs",
      "none",
      "Their disk is nearly full, their store is failing, or they are stopping. `cleave health` says which.",
      `sum(1 - cleave_accepting_jobs{${node}})`,
      1,
    ),
  ],
  "Is work getting through?": [
    graph("Throughput", "ops", "A backlog grows while more jobs are submitted than finish. A batch is one job.", {
      "{{pool}} submitted": sumBy("pool", rate("cleave_jobs_submitted_total")),
      "{{pool}} finished": sumBy("pool", finished),
      "{{pool}} batch items": `${sumBy("pool", rate("cleave_batch_items_total"))} > 0`,
    }),
    graph("Failures and retries", "ops", "Empty is good. `cleave list --state failed` gives the errors.", {
      "{{kind}} {{state}}": `${sumBy("kind, state", failed)} > 0`,
      "{{kind}} retries": `${sumBy("kind", rate("cleave_job_retries_total"))} > 0`,
    }),
    graph("Rejections", "ops", "Jobs that met a full pool, by the policy that dealt with them. Empty is good.", {
      "{{pool}} {{policy}}": `${sumBy("pool, policy", rejected)} > 0`,
    }),
  ],
  "Is the time spent waiting or running?": [
    graph("Share of time spent waiting", "percentunit", "High: the pool is short of threads. Low: the jobs themselves are slow.", {
      "{{pool}}": `${waited} / (${waited} + ${ran})`,
    }).max(1),
    graph("Waiting time", "s", "Time in the queue, before a thread took the job.",
      percentiles("cleave_job_wait_seconds", "pool")),
    graph("Running time", "s", "Time on a thread. If it rises with load, look at CPU.",
      percentiles("cleave_job_run_seconds", "pool")),
  ],
  "Are the queues filling?": [
    graph("Queued jobs", "short", "Jobs that wait for a thread, and jobs held for another job or a retry's delay.", {
      "{{pool}}": backlog("cleave_pool_queued_jobs"),
      "{{pool}} held": backlog("cleave_pool_waiting_jobs"),
    }),
    graph("Queue depth against capacity", "percentunit", "At 100% a pool grows towards max_threads, and then rejects.", {
      "{{pool}}": `max by (pool) (cleave_pool_queued_jobs{${pool}} / (cleave_pool_queue_capacity_jobs > 0))`,
    }).axisSoftMax(1),
    graph("Age of the oldest queued job", "s", "A straight climb means that the pool is paused or stuck, or that priorities starve a job.", {
      "{{pool}}": `max by (pool) (cleave_pool_oldest_queued_seconds{${pool}})`,
    }),
  ],
  "Are the threads busy?": [
    graph("Active threads", "short", "The limit is parallelism for a fork-join pool, and max_threads for a thread pool.", {
      "{{pool}}": sumBy("pool", `cleave_pool_active_threads{${pool}}`),
      "{{pool}} limit": threadLimit,
    }),
    graph("Utilisation", "percentunit", "Busy time as a share of the limit. Near 100% with CPU to spare, add threads with `cleave pool set`.", {
      "{{pool}}": `${busy} / ${threadLimit}`,
    }).axisSoftMax(1),
    graph("Steals", "ops", "Tasks that one fork-join worker took from another. None during a long job means that it does not split.", {
      "{{pool}}": sumBy("pool", rate("cleave_pool_steals_total")),
    }),
  ],
  "Is the store keeping up?": [
    graph("Commit time", "s", "A durable job waits for one commit to be accepted and one to be reported.",
      percentiles("cleave_store_commit_seconds", "instance", node)),
    graph("Commits", "ops", "Under load one commit carries many records.", {
      "{{instance}} records": rate("cleave_store_writes_total", node),
      "{{instance}} commits": rate("cleave_store_commit_seconds_count", node),
      "{{instance}} failed commits": rate("cleave_store_failed_commits_total", node),
    }),
    graph("Disk", "bytes", "New jobs are refused when the disk is nearly full. A shorter retention shrinks the store.", {
      "{{instance}} store": `cleave_store_size_bytes{${node}}`,
      "{{instance}} free": `cleave_disk_free_bytes{${node}}`,
    }),
  ],
  "Is the process healthy?": [
    graph("CPU", "short", "Cores that the daemon uses, without its commands and workers.", {
      "{{instance}}": ofCleave(rate("process_cpu_seconds_total", node)),
    }).span(6),
    graph("Memory", "bytes", "The daemon's resident memory, without its commands and workers.", {
      "{{instance}}": ofCleave(`process_resident_memory_bytes{${node}}`),
    }).span(6),
    graph("Descriptors in use", "percentunit", "Connections, files and children's pipes, as a share of the limit.", {
      "{{instance}}": ofCleave(`process_open_fds{${node}} / process_max_fds`),
    }).span(6),
    graph("Calls", "reqps", "gRPC calls that ended, by status.", {
      "{{code}}": `${sumBy("code", rate("cleave_rpcs_total", node))} > 0`,
    }).span(6),
  ],
};

function labelVariable(label: string, series: string) {
  return new dashboard.QueryVariableBuilder(label)
    .datasource(datasource)
    .query(`label_values(${series}, ${label})`)
    .refresh(dashboard.VariableRefresh.OnTimeRangeChanged)
    .sort(dashboard.VariableSort.AlphabeticalAsc)
    .multi(true)
    .includeAll(true)
    .current({ text: "All", value: "$__all" });
}

const builder = new dashboard.DashboardBuilder("Cleave")
  .uid("cleave")
  .description("Why is my job slow? Read from the top.")
  .time({ from: "now-15m", to: "now" })
  .refresh("10s")
  .tooltip(dashboard.DashboardCursorSync.Crosshair)
  .withVariable(new dashboard.DatasourceVariableBuilder("datasource").type("prometheus"))
  .withVariable(labelVariable("instance", "cleave_build_info"))
  .withVariable(labelVariable("pool", `cleave_pool_threads{${node}}`));

let id = 0;
for (const [title, panels] of Object.entries(rows)) {
  builder.withRow(new dashboard.RowBuilder(title).id(++id));
  for (const panel of panels) builder.withPanel(panel.id(++id));
}
console.log(JSON.stringify(builder.build(), null, 2));
