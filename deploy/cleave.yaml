# Cleave's configuration. With nothing set, it serves the built-in kinds on the pools cpu, text and
# io. Check a change with `cleaved --check --config FILE`, and apply it with SIGHUP or
# `systemctl reload cleave`. docs/configuration.md has every key.

# Remote access, with TLS and a token. Clients need a copy of /var/lib/cleave/access.yaml.
# listen: [0.0.0.0:7070]

retention: 7d

# pools:
#   convert: {type: thread_pool, core_threads: 4, queue: {type: array, capacity: 1000}}
# kinds:
#   compress: {pool: convert, command: [gzip, --stdout]}
