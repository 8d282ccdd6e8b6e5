groups:
  - name: cleave
    rules:
      # 1 for each daemon, with a `store` label: its own instance, or "shared". Nodes that share a
      # store all report its whole backlog, so alerts about queues fire once for each store.
      - record: cleave:store:info
        expr: >
          label_replace(cleave_store_shared == 1, "store", "shared", "", "")
          or label_replace(1 - cleave_store_shared == 1, "store", "$1", "instance", "(.*)")

      - alert: CleaveDown
        expr: up{job="cleave"} == 0 or absent(up{job="cleave"})
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: Prometheus cannot scrape Cleave
          action: Read the daemon's log and start it. Accepted jobs resume by themselves.

      - alert: CleaveNotAcceptingJobs
        expr: cleave_accepting_jobs == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: Cleave refuses every new job
          action: Run `cleave health`, which says whether the disk is full or the store is failing.

      - alert: CleaveQueueNearlyFull
        # A pool grows past core_threads only once its queue is full, so that alone is no fault.
        expr: >
          max without (instance, pod) (
            (
              cleave_pool_queued_jobs / (cleave_pool_queue_capacity_jobs > 0) > 0.8
              and (cleave_pool_threads >= cleave_pool_max_threads or cleave_pool_paused == 1)
            ) * on (job, instance) group_left (store) cleave:store:info
          )
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The queue of pool {{ $labels.pool }} is over 80% full
          action: Add threads or capacity with `cleave pool set`, or slow the clients.

      - alert: CleaveRejectingJobs
        # The other two policies, block and caller_runs, slow a client down instead.
        expr: rate(cleave_pool_rejected_total{policy=~"abort|discard|discard_oldest"}[2m]) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Pool {{ $labels.pool }} is turning jobs away
          action: Add threads with `cleave pool set`, or a longer queue if the load comes in bursts.

      - alert: CleavePoolStalled
        expr: >
          max without (instance, pod) (
            (cleave_pool_oldest_queued_seconds > 900 and cleave_pool_paused == 0)
            * on (job, instance) group_left (store) cleave:store:info
          )
          unless max without (instance, pod, kind, state) (
            (rate(cleave_jobs_finished_total[15m]) > 0 or rate(cleave_batch_items_total[15m]) > 0)
            * on (job, instance) group_left (store) cleave:store:info
          )
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: Pool {{ $labels.pool }} has jobs queued and has finished nothing for 15 minutes
          action: Find the stuck jobs with `cleave top`, cancel them, and give their kind a timeout.

      - alert: CleaveJobsFailing
        expr: >
          sum without (state) (rate(cleave_jobs_finished_total{state=~"failed|timed_out"}[5m]))
          / sum without (state) (rate(cleave_jobs_finished_total[5m])) > 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Over 10% of {{ $labels.kind }} jobs fail or time out
          action: Read the errors with `cleave list --state failed` and `cleave logs ID`.

      - alert: CleaveDiskLow
        expr: cleave_disk_free_bytes / cleave_disk_size_bytes < 0.1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The data folder's disk has under 10% free
          action: Free or add space, shorten `retention`, or remove jobs with `cleave delete`.

      - alert: CleaveReloadRefused
        expr: cleave_config_last_reload_successful == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The configuration file differs from what is running
          action: Fix the error that the log names and reload, or the next start may fail.
