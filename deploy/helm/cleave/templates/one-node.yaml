{{- if not .Values.postgresSecret }}
{{- if or (gt (int .Values.replicas) 1) .Values.autoscaling.enabled }}
  {{- fail "more than one node needs a database to share: set postgresSecret" }}
{{- end }}
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ include "cleave.name" . }}
  labels: {{- include "cleave.labels" . | nindent 4 }}
spec:
  serviceName: {{ include "cleave.name" . }}-nodes
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: {{- include "cleave.selector" . | nindent 6 }}
  template: {{- include "cleave.pod" . | nindent 4 }}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .Values.volume.storageClass }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests: {storage: {{ quote .Values.volume.size }}}
{{- end }}
