{{- if .Values.postgresSecret }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "cleave.name" . }}
  labels: {{- include "cleave.labels" . | nindent 4 }}
spec:
  {{- if not .Values.autoscaling.enabled }}
  replicas: {{ .Values.replicas }}
  {{- end }}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {{- include "cleave.selector" . | nindent 6 }}
  template: {{- include "cleave.pod" . | nindent 4 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ include "cleave.name" . }}
  labels: {{- include "cleave.labels" . | nindent 4 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "cleave.selector" . | nindent 6 }}
{{- end }}
