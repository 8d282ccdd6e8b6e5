{{- if not .Values.credentialsSecret }}
{{- $name := include "cleave.name" . }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name }}
  labels: {{- include "cleave.labels" . | nindent 4 }}
data:
{{- with (lookup "v1" "Secret" .Release.Namespace $name).data }}
  {{- /* An upgrade keeps what clients already have. */}}
  {{- toYaml . | nindent 2 }}
{{- else }}
  {{- $host := printf "%s-nodes.%s.svc" $name .Release.Namespace }}
  {{- $certificate := genSelfSignedCert "cleave" nil (list "cleave") 3650 }}
  {{- $token := randAlphaNum 48 }}
  {{- $access := dict "server" (print $host ":7070") "server_name" "cleave" "ca" $certificate.Cert "token" $token }}
  tls.crt: {{ b64enc $certificate.Cert }}
  tls.key: {{ b64enc $certificate.Key }}
  admin.tokens: {{ b64enc $token }}
  access.yaml: {{ toYaml $access | b64enc }}
{{- end }}
{{- end }}
