# An example configuration. Every key is optional, and docs/configuration.md lists them all.
#
#   cleaved --config cleave.yaml --check    validates it and shows the result
#   cleaved --config cleave.yaml            serves it; SIGHUP reads it again
#
# Relative paths start at this file's folder. A commented line shows the default, unless it says
# otherwise.

# The daemon always listens on cleave.sock in its data folder, for its own user. For remote clients,
# add an address like this one. It gets TLS and a token, both written to access.yaml in that folder.
# listen: [0.0.0.0:7070]

# metrics_listen: 127.0.0.1:7071    # or off
# log: {format: text, level: info}  # or json; debug, warning, error
# retention: 7d                     # how long finished jobs are kept
# retry_delay: 500ms                # before the first retry; it doubles with each further one
# shutdown_grace: 25s               # how long accepted jobs may run after SIGTERM

# limits:
#   input_size: 1GiB
#   output_size: 1GiB
#   batch_items: 10000000
#   log_size: 1MiB                  # for each attempt: its first half and its last
#   min_free_disk: 256MiB           # below this, new jobs are refused

# These add to the default pools, `cpu`, `text` and `io`. Use one of those names to change it.
pools:
  # For divide-and-conquer jobs. It has a thread for each CPU unless `parallelism` says otherwise.
  reports:
    type: fork_join
    queue: {type: priority, capacity: 1000}

  # For jobs that mostly wait. Ten run at once and twenty queue; then it grows to twenty threads;
  # then it refuses.
  convert:
    type: thread_pool
    core_threads: 10
    max_threads: 20
    keep_alive: 3s
    prestart: true
    queue: {type: array, capacity: 20}  # or linked, synchronous, priority
    rejection: abort                    # or discard, discard_oldest, caller_runs, block

# These add to the built-in kinds. Clients choose among kinds, and never send a program to run.
kinds:
  # A built-in kind, moved to another pool and given a time limit.
  wordcount: {pool: reports, timeout: 10m}

  # With no "{}" among the arguments, the input is the command's standard input:
  #   cleave run gzip notes.txt -p level=9 > notes.txt.gz
  gzip:
    description: Compresses the input
    pool: convert
    command: [gzip, "-{level}"]
    params: {level: 6}
    retries: 2

  # The input is cut at line ends, and the chunks run across the pool:
  #   cleave run upper big.txt
  upper:
    description: Turns ASCII letters into capitals
    pool: reports
    command: [tr, a-z, A-Z]
    split: lines

  # A long-lived worker and a plugin are declared like this:
  # primes: {pool: reports, worker: [python3, primes.py]}
  # queens: {pool: cpu, plugin: libqueens.so}
