# Your pools and kinds. Apply a change with: docker compose exec cleave sh -c 'kill -HUP 1'
# The demo load uses these two, and overloads the pool on purpose.
pools:
  convert: {type: thread_pool, core_threads: 2, max_threads: 4, queue: {type: array, capacity: 4}}
kinds:
  decompress: {pool: convert, command: [gzip, --decompress]}
