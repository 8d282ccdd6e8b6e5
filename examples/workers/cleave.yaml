# cleaved --config examples/workers/cleave.yaml
kinds:
  primes:
    description: How many primes there are in a range, such as "0 1000000"
    pool: cpu
    worker: [python3, primes.py]
    params: {threshold: "20000"}
    # Not needed once the module is installed: pip install ./client/python
    env: {PYTHONPATH: ../../client/python}

  folder-size:
    description: The bytes in all the files under a folder
    pool: cpu
    worker: [perl, folder_size.pl]
