{{- $fixed := dict
      "listen" (list "0.0.0.0:7070")
      "metrics_listen" "0.0.0.0:7071"
      "shutdown_grace" (printf "%ds" (int .Values.shutdownGraceSeconds))
      "tls" (dict "cert" "credentials/tls.crt" "key" "credentials/tls.key")
      "auth" (dict "admin_tokens" "credentials/admin.tokens") }}
{{- $defaults := dict "log" (dict "format" "json") }}
{{- if .Values.postgresSecret }}
  {{- /* The rest of the connection comes from the Secret's variables. */}}
  {{- $_ := set $defaults "store" (dict "postgres" "application_name=cleave") }}
{{- else if dig "store" "postgres" "" .Values.config }}
  {{- fail "name the database in postgresSecret, not in config.store" }}
{{- end }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "cleave.name" . }}
  labels: {{- include "cleave.labels" . | nindent 4 }}
data:
  cleave.yaml: |
    {{- mergeOverwrite $defaults (deepCopy .Values.config) $fixed | toYaml | nindent 4 }}
