{{/* Short enough for the suffixes that this chart and a StatefulSet add. */}}
{{- define "cleave.name" -}}
{{ ternary .Release.Name (print .Release.Name "-cleave") (contains "cleave" .Release.Name) | trunc 50 | trimSuffix "-" }}
{{- end }}

{{- define "cleave.selector" -}}
app.kubernetes.io/name: cleave
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "cleave.labels" -}}
{{ include "cleave.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- define "cleave.monitoringLabels" -}}
{{ include "cleave.labels" . | fromYaml | merge (deepCopy .Values.monitoring.labels) | toYaml }}
{{- end }}
