{{- $name := include "cleave.name" . }}
{{- if .Values.monitoring.serviceMonitor }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ $name }}
  labels: {{- include "cleave.monitoringLabels" . | nindent 4 }}
spec:
  jobLabel: app.kubernetes.io/name  # The alerts expect job="cleave".
  selector:
    matchLabels:
      {{- include "cleave.selector" . | nindent 6 }}
      app.kubernetes.io/component: nodes
  endpoints:
    - {port: metrics, interval: 15s}
{{- end }}
{{- if .Values.monitoring.alerts }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ $name }}
  labels: {{- include "cleave.monitoringLabels" . | nindent 4 }}
spec: {{- .Files.Get "files/alerts.yaml" | nindent 2 }}
{{- end }}
{{- if .Values.monitoring.dashboard }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}-dashboard
  labels:
    {{- include "cleave.labels" . | nindent 4 }}
    grafana_dashboard: "1"
data:
  cleave.json: {{ .Files.Get "files/dashboard.json" | quote }}
{{- end }}
