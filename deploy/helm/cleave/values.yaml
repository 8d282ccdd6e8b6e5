# The image that you built from Cleave's Dockerfile, or derived from it, and pushed. Required.
image: ""
imagePullSecrets: []

# Cleave's configuration: pools, kinds, limits and so on. A change restarts the pods.
# The chart sets listen, metrics_listen, tls.cert, tls.key, auth.admin_tokens and shutdown_grace.
config: {}

# How long running jobs may take to finish when a pod stops. The pod's grace period follows it.
shutdownGraceSeconds: 25

# A Secret with tls.crt, tls.key and admin.tokens, mounted at /etc/cleave/credentials.
# Without one, the chart makes a Secret, which also has an access.yaml for clients.
credentialsSecret: ""

# A Secret of libpq's variables: PGHOST, PGDATABASE, PGUSER, PGPASSWORD, PGSSLMODE and so on.
# With one, the nodes share that database. Without, there is one node, with a volume.
postgresSecret: ""

# More than one needs postgresSecret.
replicas: 1

# Without postgresSecret.
volume:
  size: 10Gi
  storageClass: ""

# Fork-join pools size themselves to the CPU limit; without one, to the whole machine.
resources:
  requests: {cpu: 1, memory: 512Mi}
  limits: {cpu: 2, memory: 2Gi}

serviceType: ClusterIP

# Needs postgresSecret, monitoring.serviceMonitor, and an adapter that serves cleave_backlog_jobs as
# an external metric: see docs/kubernetes.md.
autoscaling:
  enabled: false
  minReplicas: 2
  maxReplicas: 10
  jobsPerNode: 20  # Queued and running.

monitoring:
  serviceMonitor: false  # These two need the Prometheus Operator.
  alerts: false          # They cover every release, so turn them on in one.
  dashboard: false       # A ConfigMap for Grafana's sidecar.
  labels: {}             # What your Prometheus selects its monitors and rules by.

# For what your kinds read and write.
extraVolumes: []
extraVolumeMounts: []

nodeSelector: {}
tolerations: []
affinity: {}
