pools:
  json: {type: thread_pool, core_threads: 4}
kinds:
  canonical-json: {pool: json, command: [jq, --compact-output, --sort-keys, .]}
