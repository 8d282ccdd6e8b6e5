# Cases for `promtool test rules`. Each shows an alert a minute before it fires, and as it fires.
rule_files: [../../deploy/prometheus/alerts.yaml]
tests:
  - name: one of two daemons goes down
    interval: 1m
    input_series:
      - {series: 'up{job="cleave", instance="a"}', values: 1 0x5}
      - {series: 'up{job="cleave", instance="b"}', values: 1x6}
    alert_rule_test:
      - {alertname: CleaveDown, eval_time: 2m}
      - alertname: CleaveDown
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: critical, job: cleave, instance: a}
            exp_annotations:
              summary: Prometheus cannot scrape Cleave
              action: Read the daemon's log and start it. Accepted jobs resume by themselves.

  - name: no daemon is discovered
    interval: 1m
    input_series:
      - {series: 'up{job="other"}', values: 1x6}
    alert_rule_test:
      - {alertname: CleaveDown, eval_time: 1m}
      - alertname: CleaveDown
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: critical, job: cleave}
            exp_annotations:
              summary: Prometheus cannot scrape Cleave
              action: Read the daemon's log and start it. Accepted jobs resume by themselves.

  - name: a daemon stops accepting jobs
    interval: 1m
    input_series:
      - {series: 'cleave_accepting_jobs', values: 1 0x5}
    alert_rule_test:
      - {alertname: CleaveNotAcceptingJobs, eval_time: 2m}
      - alertname: CleaveNotAcceptingJobs
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: Cleave refuses every new job
              action: Run `cleave health`, which says whether the disk is full or the store is failing.

  - name: a full queue counts once its pool cannot grow, and a hand-off never does
    interval: 1m
    input_series:
      - {series: 'cleave_store_shared{instance="a"}', values: 0x20}
      - {series: 'cleave_pool_queued_jobs{instance="a", pool="full"}', values: 9x20}
      - {series: 'cleave_pool_queue_capacity_jobs{instance="a", pool="full"}', values: 10x20}
      - {series: 'cleave_pool_threads{instance="a", pool="full"}', values: 4x20}
      - {series: 'cleave_pool_max_threads{instance="a", pool="full"}', values: 4x20}
      - {series: 'cleave_pool_queued_jobs{instance="a", pool="growing"}', values: 10x20}
      - {series: 'cleave_pool_queue_capacity_jobs{instance="a", pool="growing"}', values: 10x20}
      - {series: 'cleave_pool_threads{instance="a", pool="growing"}', values: 2x20}
      - {series: 'cleave_pool_max_threads{instance="a", pool="growing"}', values: 4x20}
      - {series: 'cleave_pool_queued_jobs{instance="a", pool="roomy"}', values: 7x20}
      - {series: 'cleave_pool_queue_capacity_jobs{instance="a", pool="roomy"}', values: 10x20}
      - {series: 'cleave_pool_threads{instance="a", pool="roomy"}', values: 4x20}
      - {series: 'cleave_pool_max_threads{instance="a", pool="roomy"}', values: 4x20}
      - {series: 'cleave_pool_queued_jobs{instance="a", pool="handoff"}', values: 1x20}
      - {series: 'cleave_pool_queue_capacity_jobs{instance="a", pool="handoff"}', values: 0x20}
      - {series: 'cleave_pool_threads{instance="a", pool="handoff"}', values: 4x20}
      - {series: 'cleave_pool_max_threads{instance="a", pool="handoff"}', values: 4x20}
    alert_rule_test:
      - {alertname: CleaveQueueNearlyFull, eval_time: 4m}
      - alertname: CleaveQueueNearlyFull
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning, pool: full, store: a}
            exp_annotations:
              summary: The queue of pool full is over 80% full
              action: Add threads or capacity with `cleave pool set`, or slow the clients.

  - name: steady rejections count, and neither one burst nor blocking does
    interval: 1m
    input_series:
      - {series: 'cleave_pool_rejected_total{pool="steady", policy="abort"}', values: 0+5x10}
      - {series: 'cleave_pool_rejected_total{pool="burst", policy="abort"}', values: 0 50x9}
      - {series: 'cleave_pool_rejected_total{pool="patient", policy="block"}', values: 0+5x10}
    alert_rule_test:
      - {alertname: CleaveRejectingJobs, eval_time: 5m}
      - alertname: CleaveRejectingJobs
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, pool: steady, policy: abort}
            exp_annotations:
              summary: Pool steady is turning jobs away
              action: Add threads with `cleave pool set`, or a longer queue if the load comes in bursts.

  - name: a pool is not stalled while it is paused, or finishes jobs or items
    interval: 1m
    input_series:
      - {series: 'cleave_store_shared{instance="a"}', values: 0x20}
      - {series: 'cleave_pool_oldest_queued_seconds{instance="a", pool="stuck"}', values: 0+60x20}
      - {series: 'cleave_pool_paused{instance="a", pool="stuck"}', values: 0x20}
      - {series: 'cleave_jobs_finished_total{instance="a", pool="stuck", kind="k", state="succeeded"}', values: 7x20}
      - {series: 'cleave_pool_oldest_queued_seconds{instance="a", pool="paused"}', values: 0+60x20}
      - {series: 'cleave_pool_paused{instance="a", pool="paused"}', values: 1x20}
      - {series: 'cleave_pool_oldest_queued_seconds{instance="a", pool="jobs"}', values: 0+60x20}
      - {series: 'cleave_pool_paused{instance="a", pool="jobs"}', values: 0x20}
      - {series: 'cleave_jobs_finished_total{instance="a", pool="jobs", kind="k", state="succeeded"}', values: 0+1x20}
      - {series: 'cleave_pool_oldest_queued_seconds{instance="a", pool="items"}', values: 0+60x20}
      - {series: 'cleave_pool_paused{instance="a", pool="items"}', values: 0x20}
      - {series: 'cleave_batch_items_total{instance="a", pool="items", kind="k", state="succeeded"}', values: 0+1x20}
    alert_rule_test:
      - {alertname: CleavePoolStalled, eval_time: 16m}
      - alertname: CleavePoolStalled
        eval_time: 17m
        exp_alerts:
          - exp_labels: {severity: critical, pool: stuck, store: a}
            exp_annotations:
              summary: Pool stuck has jobs queued and has finished nothing for 15 minutes
              action: Find the stuck jobs with `cleave top`, cancel them, and give their kind a timeout.

  - name: one kind fails often, one seldom, and one is idle
    interval: 1m
    input_series:
      - {series: 'cleave_jobs_finished_total{kind="often", state="succeeded"}', values: 0+80x15}
      - {series: 'cleave_jobs_finished_total{kind="often", state="failed"}', values: 0+10x15}
      - {series: 'cleave_jobs_finished_total{kind="often", state="timed_out"}', values: 0+5x15}
      - {series: 'cleave_jobs_finished_total{kind="seldom", state="succeeded"}', values: 0+95x15}
      - {series: 'cleave_jobs_finished_total{kind="seldom", state="failed"}', values: 0+5x15}
      - {series: 'cleave_jobs_finished_total{kind="idle", state="failed"}', values: 3x15}
    alert_rule_test:
      - {alertname: CleaveJobsFailing, eval_time: 10m}
      - alertname: CleaveJobsFailing
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: warning, kind: often}
            exp_annotations:
              summary: Over 10% of often jobs fail or time out
              action: Read the errors with `cleave list --state failed` and `cleave logs ID`.

  - name: the disk fills
    interval: 1m
    input_series:
      - {series: 'cleave_disk_free_bytes', values: 20 11 9x10}
      - {series: 'cleave_disk_size_bytes', values: 100x12}
    alert_rule_test:
      - {alertname: CleaveDiskLow, eval_time: 6m}
      - alertname: CleaveDiskLow
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: The data folder's disk has under 10% free
              action: Free or add space, shorten `retention`, or remove jobs with `cleave delete`.

  - name: a reload is refused
    interval: 1m
    input_series:
      - {series: 'cleave_config_last_reload_successful', values: 1 0x10}
    alert_rule_test:
      - {alertname: CleaveReloadRefused, eval_time: 5m}
      - alertname: CleaveReloadRefused
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: The configuration file differs from what is running
              action: Fix the error that the log names and reload, or the next start may fail.

  - name: nodes that share a store alert once, and are not stalled while one of them works
    interval: 1m
    input_series:
      - {series: 'cleave_store_shared{instance="a"}', values: 1x20}
      - {series: 'cleave_store_shared{instance="b"}', values: 1x20}
      - {series: 'cleave_pool_queued_jobs{instance="a", pool="full"}', values: 9x20}
      - {series: 'cleave_pool_queued_jobs{instance="b", pool="full"}', values: 9x20}
      - {series: 'cleave_pool_queue_capacity_jobs{instance="a", pool="full"}', values: 10x20}
      - {series: 'cleave_pool_queue_capacity_jobs{instance="b", pool="full"}', values: 10x20}
      - {series: 'cleave_pool_threads{instance="a", pool="full"}', values: 4x20}
      - {series: 'cleave_pool_threads{instance="b", pool="full"}', values: 4x20}
      - {series: 'cleave_pool_max_threads{instance="a", pool="full"}', values: 4x20}
      - {series: 'cleave_pool_max_threads{instance="b", pool="full"}', values: 4x20}
      - {series: 'cleave_pool_paused{instance="a", pool="full"}', values: 0x20}
      - {series: 'cleave_pool_paused{instance="b", pool="full"}', values: 0x20}
      - {series: 'cleave_pool_oldest_queued_seconds{instance="a", pool="full"}', values: 0+60x20}
      - {series: 'cleave_pool_oldest_queued_seconds{instance="b", pool="full"}', values: 0+60x20}
      - {series: 'cleave_jobs_finished_total{instance="b", pool="full"}', values: 0+1x20}
    alert_rule_test:
      - {alertname: CleavePoolStalled, eval_time: 19m}
      - alertname: CleaveQueueNearlyFull
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning, pool: full, store: shared}
            exp_annotations:
              summary: The queue of pool full is over 80% full
              action: Add threads or capacity with `cleave pool set`, or slow the clients.
