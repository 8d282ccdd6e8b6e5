{{- if .Values.autoscaling.enabled }}
{{- if not .Values.monitoring.serviceMonitor }}
  {{- fail "autoscaling reads the backlog from Prometheus: set monitoring.serviceMonitor" }}
{{- end }}
{{- $name := include "cleave.name" . }}
{{- $nodes := printf "{namespace=%q, service=\"%s-nodes\"}" .Release.Namespace $name }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ $name }}-backlog
  labels: {{- include "cleave.monitoringLabels" . | nindent 4 }}
spec:
  groups:
    - name: cleave-backlog
      rules:
        # Each node reports the whole queue, but only its own running jobs. Those count, or nodes that
        # are just keeping up would look idle. More nodes would not help a paused pool.
        - record: cleave_backlog_jobs
          expr: >
            sum by (namespace, service) (
              max by (namespace, service, pool) (
                cleave_pool_queued_jobs{{ $nodes }} * (1 - cleave_pool_paused)
              )
              + sum by (namespace, service, pool) (cleave_pool_running_jobs{{ $nodes }})
            )
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: {{ $name }}
  labels: {{- include "cleave.labels" . | nindent 4 }}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: {{ $name }}}
  minReplicas: {{ .Values.autoscaling.minReplicas }}
  maxReplicas: {{ .Values.autoscaling.maxReplicas }}
  metrics:
    - type: External
      external:
        metric:
          name: cleave_backlog_jobs
          selector:
            matchLabels: {service: {{ $name }}-nodes}
        target: {type: AverageValue, averageValue: {{ int .Values.autoscaling.jobsPerNode | quote }}}
  behavior:
    # A node that leaves may cut a long job short, so they leave slowly.
    scaleDown:
      policies:
        - {type: Pods, value: 1, periodSeconds: 60}
{{- end }}
