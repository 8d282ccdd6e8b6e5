# Tools for the tests and linters that Debian 12 lacks.
channels: [conda-forge]
dependencies:
  - buf=1.66.0
  - docker-compose=5.5.1
  - etcd=3.4.16
  - grpcurl=1.9.3
  - kubernetes-client=1.34.3
  - kubernetes-helm=4.2.0
  - kubernetes-server=1.34.3
  - nodejs=24.16.0
  - ruff=0.16.9
